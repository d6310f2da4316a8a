/* Cases that write to stderr in a state in which recording it could do harm. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exerciser.h"

enum { ENOUGH_FOR_A_RING = 300 };

static void say(const char *text, int count)
{
    while (count--)
        if (write(STDERR_FILENO, text, strlen(text)) < 0)
            _exit(1);
}

static char *map_zeros(size_t size)
{
    return mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void discard_stderr(void)
{
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

static void write_unreadable(char *bytes, size_t size)
{
    errno = 0;
    printf("%zd ", write(STDERR_FILENO, bytes, size));
    printf("%zd ", writev(STDERR_FILENO, &(struct iovec){bytes, size}, 1));
    printf("%zu ", fwrite(bytes, 1, size, stderr));
    printf("%d\n", errno);
}

CASE(output_unreadable)
{
    enum { HALF = 1 << 20 };
    char *end = map_zeros(2UL * HALF) + HALF;
    mprotect(end, HALF, PROT_NONE);
    write_unreadable(end, 8);
    discard_stderr();
    write_unreadable(end, HALF);
    say("line\n", ENOUGH_FOR_A_RING);
    write_unreadable(NULL, 8);
    write_unreadable(end - 4, 8);
    write_unreadable(end - 4, 8);
    write_unreadable(end - HALF, HALF + 1);
    say("last\n", 1);
}

CASE(output_in_strict_mode)
{
    say("before\n", 1);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        exit(2);
    say("line\n", ENOUGH_FOR_A_RING);
    syscall(SYS_exit, 0);
}

CASE(output_under_a_filter)
{
    struct sock_filter only_write_and_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof only_write_and_exit / sizeof *only_write_and_exit,
                                only_write_and_exit};
    say("before\n", 1);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) != 0)
        exit(2);
    say("line\n", ENOUGH_FOR_A_RING);
    syscall(SYS_exit, 0);
}

CASE(output_in_generations)
{
    for (int generation = 0; generation < 4; generation++) {
        if (fork() != 0) {
            wait(NULL);
            _exit(0);
        }
        say("line\n", ENOUGH_FOR_A_RING);
    }
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, ".ring"))
            puts("a ring");
    fclose(maps);
}

enum { A_LOT = 32 << 20 };
static char *zeros;

static void write_a_lot(int number)
{
    signal(number, SIG_IGN);
    if (write(STDERR_FILENO, zeros, A_LOT) != A_LOT || write(STDOUT_FILENO, "done", 4) < 0)
        _exit(1);
}

/* The signal comes as the ring's file is created. */
CASE(output_while_a_ring_is_created)
{
    discard_stderr();
    say("first\n", 1);
    zeros = map_zeros(A_LOT);
    int changes = inotify_init();
    signal(SIGIO, write_a_lot);
    if (inotify_add_watch(changes, "events", IN_CREATE) < 0 ||
        fcntl(changes, F_SETOWN, getpid()) != 0 || fcntl(changes, F_SETFL, O_ASYNC) != 0)
        exit(2);
    say("line\n", ENOUGH_FOR_A_RING);
}
