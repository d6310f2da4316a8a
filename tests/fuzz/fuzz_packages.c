/* The input is a staged machine with the records of wheels, conda packages and dpkg. Its file
 * /rpm stands for what rpm printed. */
#include "fuzz.h"

#include <string.h>

#include "base/requirements.h"
#include "collect/install_dirs.h"
#include "os/fs.h"
#include "packages/packages.h"
#include "packages/rpm.h"
#include "staged.h"
#include "this_cpu.h"

#define PREFIX "/env"
#define SITE PREFIX "/lib/python3.11/site-packages"

static const char *const LIBRARIES[] = {SITE "/nvidia/libcudnn.so.9", PREFIX "/lib/libnccl.so.2",
                                        "/usr/lib/libcuda.so.1", "/opt/libcudnn.so.9",
                                        "/usr/lib/libz.so.1"};

/* The seeds hold the hash of the first. Only a real library gets a version from its package. */
static const struct bytes HASHED = {"abc", 3};
static const Elf64_Ehdr HEADER = {
    .e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
    .e_machine = ELF_MACHINE};
static const struct bytes BARE_ELF = {(const char *)&HEADER, sizeof HEADER};

static struct list libraries(void)
{
    struct list files = {0};
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++)
        list_add(&files, NEW(struct file, .path = LIBRARIES[i], .real = real_path(LIBRARIES[i]),
                             .size = 3));
    return files;
}

static void check_requirements(struct list requirements)
{
    EACH (const char, requirement, requirements) {
        REQUIRE(*requirement_name(requirement) && !strpbrk(requirement, " \t\n\"'[]();|@/"));
        touch(requirement_min_version(requirement));
        requirement_allows(requirement, "9.10.2");
    }
}

static void check_records(struct list records, struct list files)
{
    EACH (const struct package, package, records) {
        REQUIRE(*package->name && *package->version && *package->root == '/');
        check_requirements(package->requires);
        check_requirements(package->optional);
        EACH (const char, lost, package->lost_files)
            REQUIRE(!exists(lost));
    }
    EACH (const struct file, file, files) {
        bool has_record = false;
        EACH (const struct package, package, records)
            has_record |= equal(package->name, file->package) &&
                          equal(package->version, file->package_version);
        REQUIRE(has_record == (file->package != NULL));
        touch_all(file->other_owners);
    }
}

static void read_rpms_answer(void)
{
    struct list files = libraries();
    struct unowned unowned = {0};
    EACH (struct file, file, files)
        unowned_add(&unowned, file);
    check_records(parse_rpm_answer(read_file("/rpm", NULL), &unowned, true), files);
    REQUIRE(unowned.left <= unowned.files.count);
}

void fuzz(struct bytes input)
{
    stage_files(input);
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++)
        stage_file(LIBRARIES[i], starts_with(LIBRARIES[i], PREFIX) ? HASHED : BARE_ELF);
    struct packages packages = {0};
    struct list files = libraries();
    EACH (struct file, file, files)
        find_package(&packages, file);
    check_records(describe_packages(&packages, files, split(SITE " " PREFIX, " "), true), files);
    read_rpms_answer();

    struct list places = {0};
    add_python_places(&places,
                      python_of(&(struct event){.program = PREFIX "/bin/python3.11"}, NULL));
    touch_all(places);
}
