#include "packages/rpm.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"
#include "os/subprocess.h"
#include "packages/file_manifest.h"
#include "packages/requirements.h"

enum { TIME_LIMIT_MS = 3000, ANSWER_MAX_LEN = 32 << 20, MAX_WORDS = 1000 };

static const char RPM[] = "/usr/bin/rpm";

/* The answer does not say which path it is for, so each owner lists its files. */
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

static struct list question_about(const char *database, struct list files)
{
    const char *fixed[] = {RPM,  "--dbpath",      database, "--nosignature", "--nodigest",
                           "-q", "--queryformat", QUERY,    "--file"};
    struct list words = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        list_add(&words, fixed[i]);
    EACH (const struct file, file, files)
        if (!file->package && words.count < MAX_WORDS)
            list_add_text_once(&words, owned_path(file));
    return words;
}

struct owner {
    struct package package;
    struct list libraries;
    bool owns_a_file;
};

/* NULL if it has been seen: the answer repeats a package for each of its paths. */
static struct owner *add_owner(struct list *owners, const char *name, const char *version)
{
    EACH (const struct owner, owner, *owners)
        if (equal(owner->package.name, name) && equal(owner->package.version, version))
            return NULL;
    list_add(owners, NEW(struct owner, .package = {name, version, "rpm", "/"}));
    return list_last(owners);
}

static void note_file(struct owner *owner, struct unowned *unowned, const char *size,
                      const char *path)
{
    struct list files = unowned_at(unowned, path);
    EACH (struct file, file, files) {
        unowned_give(unowned, file, &owner->package);
        file->differs_from_package = file->real && strtoll(size, NULL, 10) != file->size;
        owner->owns_a_file = true;
    }
    if (is_library_path(path))
        list_add(&owner->libraries, path);
}

static struct list owners_in(char *answer, struct unowned *unowned, bool is_thorough)
{
    struct list owners = {0};
    struct owner *owner = NULL;
    /* A last line without its newline was cut short. */
    for (char *line; (line = strsep(&answer, "\n")) && answer;) {
        const char *kind = strsep(&line, "\t");
        const char *first = strsep(&line, "\t");
        if (line && *line && *first && equal(kind, "package"))
            owner = add_owner(&owners, first, line);
        if (line && owner && equal(kind, "file"))
            note_file(owner, unowned, first, line);
        if (line && owner && equal(kind, "requires") && is_thorough)
            keep_requirement(&owner->package.requires,
                             parse_system_requirement(format("%s %s", first, line)));
    }
    return owners;
}

struct list parse_rpm_answer(char *answer, struct unowned *unowned, bool is_thorough)
{
    struct list records = {0};
    struct list owners = owners_in(answer, unowned, is_thorough);
    EACH (struct owner, owner, owners) {
        if (is_thorough && is_cuda_package(owner->package.name))
            owner->package.lost_files = lost_among(owner->libraries);
        if (owner->owns_a_file)
            list_add(&records, &owner->package);
    }
    return records;
}

struct list ask_rpm(struct unowned *unowned, bool is_thorough)
{
    const char *database = unowned->left && exists(RPM) ? find_database() : NULL;
    if (!database)
        return (struct list){0};
    char *answer = subprocess_capture(
        (struct command){question_about(database, unowned->files), (char *[]){NULL}},
        (struct capture_options){.timeout_ms = TIME_LIMIT_MS, .max_bytes = ANSWER_MAX_LEN});
    return parse_rpm_answer(answer, unowned, is_thorough);
}
