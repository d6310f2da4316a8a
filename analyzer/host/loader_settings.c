#include "host/loader_settings.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"

enum { ANSWER_MAX_LEN = 1 << 15, TIMEOUT_MILLISECONDS = 1000, MAX_CONFIGURATION_FILES = 256 };

/* No directory can lie under /dev/null, so the loader lists every place that it would try. */
#define BEFORE_LIB "/dev/null/"
#define BEFORE_PLATFORM "/@"
#define END_OF_PROBE "/%"

static struct list dirs_labelled(const char *text, const char *label)
{
    struct list lines = split(text, "\n");
    EACH (const char, line, lines) {
        const char *start = strstr(line, "search path=");
        if (start && ends_with(line, label))
            return split(text_slice(strchr(start, '=') + 1, strcspn(strchr(start, '=') + 1, "\t")),
                         ":");
    }
    return (struct list){0};
}

void parse_loader_debug(const char *text, struct host *host)
{
    struct list probes = dirs_labelled(text, "(LD_LIBRARY_PATH)");
    struct list system = dirs_labelled(text, "(system search path)");
    const char *plain = list_last(&probes);
    const char *platform = plain ? strstr(plain, BEFORE_PLATFORM) : NULL;
    if (!platform || !starts_with(plain, BEFORE_LIB) || !ends_with(platform, END_OF_PROBE) ||
        platform < plain + strlen(BEFORE_LIB) || system.count < probes.count)
        return;
    host->lib_token =
        text_slice(plain + strlen(BEFORE_LIB), (size_t)(platform - plain) - strlen(BEFORE_LIB));
    host->platform_token = path_dirname(platform + strlen(BEFORE_PLATFORM));
    host->hwcaps = host->system_dirs = (struct list){0};
    EACH (const char, probe, probes)
        if (starts_with(probe, format("%s/", plain)))
            list_add_text_once(&host->hwcaps, probe + strlen(plain) + 1);
    /* Each system directory follows its own subdirectories. */
    for (size_t i = probes.count - 1; i < system.count; i += probes.count)
        list_add(&host->system_dirs, system.items[i]);
}

/* --list maps its argument and runs none of it. The preload is what sets off a search. */
static _Noreturn void become_the_loader(const char *loader, const char *libc, int output)
{
    const char *tunables = getenv("GLIBC_TUNABLES");
    char *environment[] = {"LD_DEBUG=libs", "LD_PRELOAD=cudawhy-probe",
                           "LD_LIBRARY_PATH=" BEFORE_LIB "$LIB" BEFORE_PLATFORM
                           "$PLATFORM" END_OF_PROBE,
                           tunables ? format("GLIBC_TUNABLES=%s", tunables) : NULL, NULL};
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execle(loader, loader, "--list", libc, NULL, environment);
    _exit(EXIT_FAILURE);
}

void ask_the_loader(const char *loader, struct host *host)
{
    int ends[2];
    const char *libc = path_join(path_dirname(or_else(real_path(loader), "/")), "libc.so.6");
    if (!exists(libc) || pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t child = fork();
    if (child == 0)
        become_the_loader(loader, libc, ends[1]);
    close(ends[1]);
    char *text = arena_allocate(ANSWER_MAX_LEN + 1);
    size_t length = 0;
    for (ssize_t count; poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, TIMEOUT_MILLISECONDS) > 0 &&
                        (count = read(ends[0], text + length, ANSWER_MAX_LEN - length)) > 0;)
        length += (size_t)count;
    close(ends[0]);
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
    parse_loader_debug(text, host);
}

struct list read_configured_dirs(void)
{
    struct list dirs = {0};
    struct list files = {0};
    list_add(&files, "/etc/ld.so.conf");
    EACH (const char, file, files) {
        struct list lines = split(read_file(file, NULL), "\n");
        EACH (const char, line, lines) {
            line += strspn(line, " \t");
            bool includes = starts_with(line, "include");
            line += includes ? strlen("include") + strspn(line + strlen("include"), " \t") : 0;
            const char *word = text_slice(line, strcspn(line, " \t\r#"));
            if (includes && files.count < MAX_CONFIGURATION_FILES)
                list_add_all(&files, paths_matching("/", path_join(path_dirname(file), word) + 1));
            else if (!includes && *word == '/')
                list_add_text_once(&dirs, real_path(word));
        }
    }
    return dirs;
}
