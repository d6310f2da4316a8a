#include "exec/target.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "obstacles.h"
#include "rt/nolibc.h"

enum { MOST_NESTED_SCRIPTS = 4, LONGEST_FIRST_LINE = 256 };

union file_start {
    Elf64_Ehdr elf;
    char text[LONGEST_FIRST_LINE];
};

static struct target rejecting(const char *obstacle)
{
    return (struct target){.obstacle = obstacle, .rejects_shim = true};
}

/* The loader then ignores LD_PRELOAD, or complains of it. */
static bool gains_privileges(const char *path, const struct stat *status)
{
    long user = SYS(getuid);
    long group = SYS(getgid);
    return user != (status->st_mode & S_ISUID ? status->st_uid : SYS(geteuid)) ||
           group != (status->st_mode & S_ISGID ? status->st_gid : SYS(getegid)) ||
           (user != 0 && SYS(getxattr, path, "security.capability", NULL, 0) > 0);
}

static bool is_loader(const char *path)
{
    const char *name = text_file_name(path);
    return text_after(name, "ld-linux") || text_after(name, "ld-musl") ||
           text_after(name, "ld-2.") || text_equal(name, "ld.so");
}

static struct target judge_loader(const char *loader)
{
    return text_contains(loader, "ld-musl") ? rejecting(OBSTACLE_MUSL) : (struct target){0};
}

static struct target inspect_elf(const char *path, long file, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return rejecting(OBSTACLE_32_BIT);
    if (header->e_machine != ELF_MACHINE)
        return rejecting(OBSTACLE_OTHER_CPU);
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = {0};
        if (SYS(pread64, file, &segment, sizeof segment, header->e_phoff + i * sizeof segment) <= 0)
            return (struct target){0};
        if (segment.p_type != PT_INTERP)
            continue;
        char loader[LONGEST_FIRST_LINE] = {0};
        SYS(pread64, file, loader, sizeof loader - 1, segment.p_offset);
        return judge_loader(loader);
    }
    /* A loader that is run by name has none of its own either. */
    return is_loader(path) ? judge_loader(text_file_name(path))
                           : (struct target){.obstacle = OBSTACLE_STATIC};
}

/* Ends the interpreter's path in place. NULL if this is no script. */
static const char *script_interpreter(char *line)
{
    if (!text_after(line, "#!"))
        return NULL;
    char *path = line + 2;
    while (*path == ' ' || *path == '\t')
        path++;
    char *end = path;
    while (*end && *end != ' ' && *end != '\t' && *end != '\n')
        end++;
    *end = '\0';
    return path;
}

static struct target inspect_file(const char *path)
{
    if (runs_its_command_elsewhere(text_file_name(path)))
        return rejecting(OBSTACLE_ELSEWHERE);
    union file_start starts[2]; /* `path` may point into the one read last */
    for (int depth = 0; path && depth <= MOST_NESTED_SCRIPTS; depth++) {
        union file_start *start = &starts[depth % 2];
        struct stat status = {0};
        if (SYS(newfstatat, AT_FDCWD, path, &status, 0) != 0 || !S_ISREG(status.st_mode))
            break;
        /* A program may be runnable and yet unreadable, as setuid ones often are. */
        long file = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        *start = (union file_start){.text = {0}};
        struct target target = {0};
        if (file >= 0) {
            SYS(pread64, file, start, sizeof *start - 1, 0);
            if (text_after(start->text, ELFMAG))
                target = inspect_elf(path, file, &start->elf);
            SYS(close, file);
        }
        const char *interpreter = script_interpreter(start->text);
        if (!interpreter)
            return gains_privileges(path, &status) ? rejecting(OBSTACLE_SETUID) : target;
        path = interpreter;
    }
    return (struct target){0};
}

/* As ldd asks, and the loader would list the shim. */
static bool only_asks_the_loader(const char *option, char *const *environment)
{
    return environment_entry(environment, "LD_TRACE_LOADED_OBJECTS") ||
           (option && (text_after(option, "--list") || text_after(option, "--ver") ||
                       text_equal(option, "--help")));
}

struct target target_inspect(const char *path, char *const *arguments, char *const *environment)
{
    const char *for_loader = is_loader(path) && arguments && arguments[0] ? arguments[1] : NULL;
    if (only_asks_the_loader(for_loader, environment))
        return (struct target){.rejects_shim = true};
    struct target target = inspect_file(path);
    target.program = path;
    if (!target.obstacle && for_loader && *for_loader != '-') {
        target = inspect_file(for_loader);
        target.program = for_loader;
    }
    return target;
}
