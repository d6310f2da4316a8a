#include "packages/rpm.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/package_names.h"
#include "os/fs.h"
#include "os/subprocess.h"
#include "packages/file_manifest.h"
#include "packages/owner_query.h"
#include "packages/requirements.h"

enum { TIMEOUT_MS = 3000, OUTPUT_MAX_LEN = 32 << 20, MAX_ARGUMENTS = 1000 };

static const char RPM[] = "/usr/bin/rpm";

/* rpm does not print which path a package was found for, so each package's files are listed. */
static const char QUERY[] =
    "package\t%{NAME}\t%{VERSION}-%{RELEASE}\n"
    "[requires\t%{REQUIRENAME}\t%{REQUIREFLAGS:depflags}%{REQUIREVERSION}\n]"
    "[file\t%{LONGFILESIZES}\t%{FILENAMES}\n]";

static const char *find_database(void)
{
    static const char *const dirs[] = {"/usr/lib/sysimage/rpm", "/var/lib/rpm"};
    static const char *const names[] = {"rpmdb.sqlite", "Packages", "Packages.db"};
    for (size_t dir = 0; dir < COUNT_OF(dirs); dir++)
        for (size_t name = 0; name < COUNT_OF(names); name++)
            if (exists(path_join(dirs[dir], names[name])))
                return dirs[dir];
    return NULL;
}

static LIST(const char) query_arguments(const char *database, LIST(struct file) files)
{
    const char *fixed[] = {RPM,  "--dbpath",      database, "--nosignature", "--nodigest",
                           "-q", "--queryformat", QUERY,    "--file"};
    LIST(const char) argv = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        list_add(&argv, fixed[i]);
    EACH (const struct file, file, files)
        if (!file->package && argv.count < MAX_ARGUMENTS)
            list_add_text_once(&argv, owner_query_path(file));
    return argv;
}

struct owner {
    struct package package;
    LIST(const char) libraries;
    bool owns_a_file;
};

/* Returns NULL for a duplicate: rpm prints a package once for each queried path that it owns. */
static struct owner *add_owner(LIST(struct owner) *owners, const char *name, const char *version)
{
    EACH (const struct owner, owner, *owners)
        if (equal(owner->package.name, name) && equal(owner->package.version, version))
            return NULL;
    list_add(owners, NEW(struct owner, .package = {name, version, "rpm", "/"}));
    return list_last(owners);
}

static void add_listed_file(struct owner *owner, struct owner_query *query, const char *size,
                            const char *path)
{
    LIST(struct file) files = owner_query_match(query, path);
    EACH (struct file, file, files) {
        owner_query_set_owner(query, file, &owner->package);
        file->differs_from_package = file->real && strtoll(size, NULL, 10) != file->size;
        owner->owns_a_file = true;
    }
    if (is_library_path(path))
        list_add(&owner->libraries, path);
}

static LIST(struct owner) owners_in(char *output, struct owner_query *query, bool is_thorough)
{
    LIST(struct owner) owners = {0};
    struct owner *owner = NULL;
    /* A last line without its newline was cut short. */
    for (char *line; (line = strsep(&output, "\n")) && output;) {
        const char *kind = strsep(&line, "\t");
        const char *first = strsep(&line, "\t");
        if (line && *line && *first && equal(kind, "package"))
            owner = add_owner(&owners, first, line);
        if (line && owner && equal(kind, "file"))
            add_listed_file(owner, query, first, line);
        if (line && owner && equal(kind, "requires") && is_thorough)
            keep_requirement(&owner->package.requires,
                             parse_system_requirement(format("%s %s", first, line)));
    }
    return owners;
}

LIST(struct package) parse_rpm_output(char *output, struct owner_query *query, bool is_thorough)
{
    LIST(struct package) records = {0};
    LIST(struct owner) owners = owners_in(output, query, is_thorough);
    EACH (struct owner, owner, owners) {
        if (is_thorough && is_cuda_package(owner->package.name))
            owner->package.lost_files = missing_files_among(owner->libraries);
        if (owner->owns_a_file)
            list_add(&records, &owner->package);
    }
    return records;
}

LIST(struct package) query_rpm(struct owner_query *query, bool is_thorough)
{
    const char *database = query->unresolved_count && exists(RPM) ? find_database() : NULL;
    if (!database)
        return EMPTY_LIST;
    char *output = subprocess_capture(
        (struct command){query_arguments(database, query->files), (char *[]){NULL}},
        (struct capture_options){.timeout_ms = TIMEOUT_MS, .max_bytes = OUTPUT_MAX_LEN});
    return parse_rpm_output(output, query, is_thorough);
}
