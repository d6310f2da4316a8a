/* Records each exec and spawn beforehand. The new program may never reach the shim: it can die
 * before main, be static, or be given an environment without us. */
#include <fcntl.h>
#include <unistd.h>

#include "process.h"
#include "real.h"
#include "stream.h"
#include "tally.h"

enum launch { REPLACES_THIS_PROCESS, STARTS_A_CHILD };

static bool is_runnable(const char *path)
{
    return SYS(faccessat, AT_FDCWD, path, X_OK) == 0;
}

/* Runs in vfork children too, so it keeps everything on the stack. */
static void record(enum launch launch, const char *path, char **environment)
{
    /* Callers try each folder of PATH in turn; only a file that is there counts. */
    if (!process_is_recording() || !is_runnable(path))
        return;
    if (launch == REPLACES_THIS_PROCESS && process_is_own())
        tally_flush();
    char folder[512];
    struct event event;
    event_begin(&event, "exec");
    event_text(&event, "path", path);
    event_text(&event, "cwd", SYS(getcwd, folder, sizeof folder) > 0 ? folder : NULL);
    if (launch == REPLACES_THIS_PROCESS)
        event_number(&event, "pid", SYS(getpid));
    event_environment(&event, environment);
    event_write(&event);
}

static void record_from_path(enum launch launch, const char *name, char **environment)
{
    for (const char *byte = name; *byte; byte++) {
        if (*byte == '/') {
            record(launch, name, environment);
            return;
        }
    }
    const char *folders = environment_value("PATH");
    for (const char *byte = folders ? folders : "/bin:/usr/bin"; *byte; byte += *byte == ':') {
        char bytes[512];
        struct buffer path = BUFFER_OVER(bytes);
        while (*byte && *byte != ':')
            buffer_add_byte(&path, *byte++);
        buffer_add(&path, path.length ? "/" : "./");
        buffer_add(&path, name);
        if (!path.overflowed && is_runnable(bytes)) {
            record(launch, bytes, environment);
            return;
        }
    }
}

/* Each before_ function is called from the assembly, and returns where that should jump. */

// NOLINTBEGIN(bugprone-macro-parentheses): this defines a function.
#define BEFORE(name, record_it, launch, path, environment)                                         \
    void *before_##name(void *a0, void *a1, void *a2, void *caller, void *a5)                      \
    {                                                                                              \
        (void)a0, (void)a1, (void)a2, (void)caller, (void)a5;                                      \
        record_it(launch, path, environment);                                                      \
        return real_next(#name);                                                                   \
    }

// NOLINTEND(bugprone-macro-parentheses)

BEFORE(execve, record, REPLACES_THIS_PROCESS, a0, a2)
BEFORE(execv, record, REPLACES_THIS_PROCESS, a0, environ)
BEFORE(execl, record, REPLACES_THIS_PROCESS, a0, environ)
BEFORE(execvpe, record_from_path, REPLACES_THIS_PROCESS, a0, a2)
BEFORE(execvp, record_from_path, REPLACES_THIS_PROCESS, a0, environ)
BEFORE(execlp, record_from_path, REPLACES_THIS_PROCESS, a0, environ)
BEFORE(posix_spawn, record, STARTS_A_CHILD, a1, a5)
BEFORE(posix_spawnp, record_from_path, STARTS_A_CHILD, a1, a5)
