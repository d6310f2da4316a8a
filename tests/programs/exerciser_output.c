/* Cases that write to stderr. What the calls returned goes to stdout. */
#include <assert.h>
#include <err.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <glob.h>
#include <printf.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#include "exerciser.h"

/* Enough writes to start a ring, and enough to go round it. */
enum { MANY_LINES = 300, FLOOD_LINES = 20000 };

int __fprintf_chk(FILE *stream, int flag, const char *format, ...);

static ssize_t say(const char *text)
{
    return write(STDERR_FILENO, text, strlen(text));
}

static void say_lines(const char *word, int count)
{
    static const char padding[] = "........................................";
    for (int i = 0; i < count; i++) {
        errno = EDOM;
        if (fprintf(stderr, "%s %d%.*s\n", word, i, i % 41, padding) < 0 || errno != EDOM)
            printf("line %d: %m\n", i);
    }
}

static void show(long result)
{
    printf("%ld %d\n", result, errno);
    errno = EDOM;
}

static int conversions;

static int convert(FILE *stream, const struct printf_info *info, const void *const *arguments)
{
    (void)info, (void)arguments;
    return fprintf(stream, "conversion %d", ++conversions);
}

static int takes_no_argument(const struct printf_info *info, size_t count, int *types, int *sizes)
{
    (void)info, (void)count, (void)types, (void)sizes;
    return 0;
}

CASE(output_functions)
{
    const char *volatile own_conversion = "%Y\n";
    int count = 0;
    errno = EDOM;
    perror("before stderr has an orientation");
    show(fwide(stderr, 0));
    show(say("write\n"));
    show(writev(STDERR_FILENO, (struct iovec[]){{"wri", 3}, {NULL, 0}, {"tev\0\n", 5}}, 3));
    show(fprintf(stderr, "%.1f %m%n\n", 2.5, &count));
    show(count);
    show(__fprintf_chk(stderr, 1, "fortified %d\n", 1));
    show(fputs_unlocked("unlocked\n", stderr));
    show(putc_unlocked('c', stderr));
    show((long)fwrite("fwrite\n", 1, 7, stderr));
    perror("perror");
    warn("warn");
    error(0, ENOENT, "error");
    psignal(SIGINT, "psignal");
    register_printf_specifier('Y', convert, takes_no_argument);
    show(fprintf(stderr, own_conversion, 0));
    show(conversions);
    fflush(stdout);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    assert(count == 0);
}

CASE(output_wide)
{
    show(fwprintf(stderr, L"wide %d\n", 1));
}

CASE(output_buffered)
{
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    fputs("second\n", stderr);
    say("first\n");
    fflush(stderr);
    fputs("never flushed\n", stderr);
    _exit(0);
}

CASE(output_redirected)
{
    say("before\n");
    close(STDERR_FILENO);
    show(say("closed\n"));
    show(fputs("closed\n", stderr));
    show(open("redirected", O_WRONLY | O_CREAT | O_TRUNC, 0600));
    say_lines("redirected", MANY_LINES);
    FILE *other = fopen("other", "w");
    show(fileno(other));
    fputs("not stderr\n", other);
    fclose(other);
}

CASE(output_cut_short)
{
    static char text[1 << 17];
    int ends[2];
    memset(text, 'x', sizeof text);
    if (pipe2(ends, O_NONBLOCK) != 0 || fcntl(ends[1], F_SETPIPE_SZ, 65536) < 0)
        exit(1);
    dup2(ends[1], STDERR_FILENO);
    show(writev(STDERR_FILENO, (struct iovec[]){{text, 8192}, {text, sizeof text}}, 2));
    show(say("no room\n"));
    show(read(ends[0], text, sizeof text));
    show(write(STDERR_FILENO, text, sizeof text));
}

CASE(output_flood)
{
    say_lines("flood", FLOOD_LINES);
    show(dup(0));
    fflush(stdout);
    raise(SIGKILL);
}

CASE(output_huge)
{
    static char text[700001];
    for (size_t i = 0; i < sizeof text - 1; i++)
        text[i] = (char)('0' + i % 71);
    show(say(text));
}

static void *say_lines_in_thread(void *word)
{
    say_lines(word, 2000);
    return NULL;
}

static void *write_lines_in_thread(void *line)
{
    for (int i = 0; i < 2000; i++)
        say(line);
    return NULL;
}

CASE(output_threads)
{
    char *texts[] = {"one", "a line of the second thread\n", "three", "fourth\n"};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, i % 2 ? write_lines_in_thread : say_lines_in_thread,
                       texts[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static volatile sig_atomic_t signals;

static void say_in_handler(int number)
{
    int saved_errno = errno;
    for (int i = number == SIGUSR1 ? MANY_LINES : signals<1000; i> 0; i--)
        say("in a handler\n");
    signals += number == SIGALRM;
    errno = saved_errno;
}

CASE(output_signals)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = say_in_handler, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    say_lines("interrupted", 5000);
    while (!signals)
        pause();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

CASE(output_on_small_stack)
{
    enum { GUARD = 65536, STACK = 8192 };
    char *memory =
        mmap(NULL, GUARD + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, GUARD, PROT_NONE);
    /* Lazy binding would need more stack than the shim does. */
    errno = (int)say("");
    sigaltstack(&(stack_t){.ss_sp = memory + GUARD, .ss_size = STACK}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = say_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
}

static void *write_when_cancelled(void *uses_stdio)
{
    pthread_cancel(pthread_self());
    if (uses_stdio)
        fputs("never written\n", stderr);
    else
        say("never written\n");
    return NULL;
}

CASE(output_cancelled)
{
    for (long uses_stdio = 0; uses_stdio < 2; uses_stdio++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, write_when_cancelled, (void *)uses_stdio);
        pthread_join(thread, &result);
        printf("%d\n", result == PTHREAD_CANCELED);
    }
    fputs("the stream is unlocked\n", stderr);
}

CASE(output_forks)
{
    say_lines("parent", MANY_LINES);
    if (fork() == 0) {
        say_lines("child", MANY_LINES);
        _exit(0);
    }
    wait(NULL);
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (vfork() == 0)
        _exit(say("vfork child\n") < 0);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    wait(NULL);
    say("parent again\n");
}

CASE(output_to_terminal)
{
    fprintf(stderr, "\033[31mterminal %d\033[0m\n", isatty(STDERR_FILENO));
    say_lines("line", MANY_LINES);
}

CASE(output_with_small_files)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8192, 8192});
    say_lines("limited", 1000);
    fflush(stdout);
    _exit(0);
}

CASE(output_without_descriptors)
{
    say("before\n");
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
    say_lines("lost", MANY_LINES);
}

/* A store to a page past the end of a file faults as it does on a full copy-on-write disk. */
CASE(output_ring_faults)
{
    glob_t rings = {0};
    say_lines("before", MANY_LINES);
    if (glob("events/*.ring", 0, NULL, &rings) != 0 || truncate(rings.gl_pathv[0], 0) != 0)
        exit(1);
    globfree(&rings);
    say_lines("after", MANY_LINES);
}
