#include "packages/rpm.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/system.h"
#include "base/text.h"
#include "os/fs.h"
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

/* Returns 0 if it could not be started. */
static pid_t start_rpm(struct list words, int output)
{
    if (!may_run_its_programs())
        return 0;
    char **argv = arena_allocate((words.count + 1) * sizeof *argv);
    memcpy(argv, words.items, words.count * sizeof *argv);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int error = posix_spawn(&child, RPM, &actions, NULL, argv, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    return error ? 0 : child;
}

/* Returns whether the end came in time. Only the pages that are filled cost memory. */
static bool read_to_end(int input, char *answer)
{
    int64_t deadline = milliseconds_now() + TIME_LIMIT_MS;
    for (size_t length = 0; length < ANSWER_MAX_LEN;) {
        int64_t left = deadline - milliseconds_now();
        int ready = left > 0 ? poll(&(struct pollfd){input, POLLIN, 0}, 1, (int)left) : 0;
        if (ready < 0 && errno == EINTR)
            continue;
        ssize_t count = ready > 0 ? read(input, answer + length, ANSWER_MAX_LEN - length) : -1;
        if (count <= 0)
            return count == 0;
        length += (size_t)count;
    }
    return false;
}

static char *answer_to(struct list words)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t child = start_rpm(words, ends[1]);
    close(ends[1]);
    char *answer = child ? arena_allocate(ANSWER_MAX_LEN + 1) : NULL;
    if (child) {
        bool has_ended = read_to_end(ends[0], answer);
        if (!has_ended)
            kill(child, SIGKILL);
        /* One that is stuck on a mount outlives even that signal. */
        waitpid(child, NULL, has_ended ? 0 : WNOHANG);
    }
    close(ends[0]);
    return answer;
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
    char *answer = database ? answer_to(question_about(database, unowned->files)) : NULL;
    return parse_rpm_answer(answer, unowned, is_thorough);
}
