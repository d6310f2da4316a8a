/* Usage: calls FUNCTION THREADS COUNT. Prints the CPU nanoseconds of one successful call. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_THREADS = 64 };

#define FIVE long, long, long, long, long
#define ZEROS 0, 0, 0, 0, 0

int cudnnDestroy(long);
int cuLaunchKernel(FIVE, FIVE, long);
int cublasGemmEx(FIVE, FIVE, FIVE, long, long, long, long);
int cudnnRNNBackwardDataEx(FIVE, FIVE, FIVE, FIVE, FIVE, FIVE);

static const char *function;
static long count;

#define REPEAT(name, ...)                                                                          \
    for (long i = strcmp(function, #name) ? count : 0; i < count; i++)                             \
    name(__VA_ARGS__)

static double cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *measure(void *result)
{
    double start = cpu_nanoseconds();
    REPEAT(cudnnDestroy, 0);
    REPEAT(cuLaunchKernel, ZEROS, ZEROS, 0);
    REPEAT(cublasGemmEx, ZEROS, ZEROS, ZEROS, 0, 0, 0, 0);
    REPEAT(cudnnRNNBackwardDataEx, ZEROS, ZEROS, ZEROS, ZEROS, ZEROS, ZEROS);
    *(double *)result = (cpu_nanoseconds() - start) / (double)count;
    return NULL;
}

int main(int argc, char **argv)
{
    long thread_count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS)
        return 2;
    function = argv[1];
    count = strtol(argv[3], NULL, 10);
    pthread_t threads[MAX_THREADS];
    double results[MAX_THREADS];
    double sum = 0;
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, measure, &results[i]);
    for (long i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        sum += results[i];
    }
    printf("%f\n", sum / (double)thread_count);
    return 0;
}
