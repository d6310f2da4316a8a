/* Usage: starts ROUNDS PRELOAD...  Starts /bin/true under each preload in turn; "" is none. Prints
 * a line for each: the median of its CPU microseconds, and of its page faults. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int compare(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static long median(long *values, long count)
{
    qsort(values, (size_t)count, sizeof *values, compare);
    return values[count / 2];
}

static struct rusage start_true(const char *preload)
{
    struct rusage usage;
    pid_t child;
    int status;
    setenv("LD_PRELOAD", preload, 1);
    if (posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ) != 0 ||
        wait4(child, &status, 0, &usage) != child || status != 0)
        exit(1);
    return usage;
}

int main(int argc, char **argv)
{
    long ways = argc - 2;
    long rounds = ways > 0 ? strtol(argv[1], NULL, 10) : 0;
    long *times = rounds > 0 ? calloc((size_t)(2 * ways * rounds), sizeof *times) : NULL;
    if (!times)
        return 2;
    long *faults = times + ways * rounds;
    for (long round = 0; round < rounds; round++) {
        for (long turn = 0; turn < ways; turn++) {
            /* Alternate the order, since each start warms the caches for the next. */
            long way = round % 2 ? turn : ways - 1 - turn;
            struct rusage usage = start_true(argv[2 + way]);
            times[way * rounds + round] =
                (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
                usage.ru_stime.tv_usec;
            faults[way * rounds + round] = usage.ru_minflt;
        }
    }
    for (long way = 0; way < ways; way++)
        printf("%ld %ld\n", median(times + way * rounds, rounds),
               median(faults + way * rounds, rounds));
    free(times);
    return 0;
}
