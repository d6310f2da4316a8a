/* Cases about watched calls: their arguments, results, stacks and unwinding. */
#include "exerciser.h"

#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <ucontext.h>

#define EIGHT(n) n##1L, n##2L, n##3L, n##4L, n##5L, n##6L, n##7L, n##8L
#define LONGS long, long, long, long, long, long, long, long

CASE(arguments)
{
    void *library = open_library(0);
    int (*widest)(LONGS, LONGS, double, LONGS, LONGS) =
        dlsym(library, "cudnnNormalizationBackward");
    int (*odd)(LONGS, long, long, long, long, long *) = dlsym(library, "cudnnConvolutionForward");
    long sum = 0;
    printf("widest %d\n", widest(EIGHT(1), EIGHT(2), 1.5, EIGHT(3), EIGHT(4)));
    printf("misaligned by %d\n", odd(EIGHT(5), 1, 2, 3, 4, &sum));
    printf("sum %ld, index %d\n", sum, call(library, "cublasIsamax", 7));
}

static jmp_buf landing;
static int (*set_callback)(void (*)(void));

static void jump(void)
{
    longjmp(landing, 1);
}

static void leave_thread(void)
{
    pthread_exit("left");
}

static void *call_and_leave(void *unused)
{
    set_callback(leave_thread);
    return unused;
}

CASE(unwinding)
{
    pthread_t thread;
    void *result = NULL;
    set_callback = dlsym(open_library(0), "cudnnSetCallback");
    if (!setjmp(landing))
        set_callback(jump);
    pthread_create(&thread, NULL, call_and_leave, NULL);
    pthread_join(thread, &result);
    printf("jumped, and %s\n", (const char *)result);
}

/* The watched function is the fiber's entry point, right under a page that cannot be read. */
CASE(fiber)
{
    enum { STACK = 65536, GUARD = 65536 };
    ucontext_t home;
    ucontext_t away;
    char *stack =
        mmap(NULL, STACK + GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + STACK, GUARD, PROT_NONE);
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    away.uc_link = &home;
    makecontext(&away, (void (*)(void))dlsym(open_library(0), "cudnnDestroy"), 1, 4000);
    swapcontext(&home, &away);
    puts("back");
}

CASE(one_failure)
{
    printf("%d\n", call(open_library(0), "cudnnDestroy", 4000));
}

CASE(no_writable_code)
{
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        puts("unsupported");
    one_failure();
}

CASE(repeats)
{
    status_function destroy = dlsym(open_library(0), "cudnnDestroy");
    for (int i = 0; i < 1000003; i++)
        destroy(4000);
    for (int i = 0; i < 1001; i++)
        fail_to_load();
    printf("%d\n", destroy(5000));
}

struct triple {
    unsigned x, y, z;
};

struct extent {
    long width, height, depth;
};

struct id {
    unsigned char bytes[128];
};

CASE(structs)
{
    void *library = open_library(0);
    int (*launch)(long, struct triple, struct triple, long, long, long) =
        dlsym(library, "cudaLaunchKernel");
    int (*allocate)(long, struct extent) = dlsym(library, "cudaMalloc3D");
    int (*join)(long, int, struct id, int) = dlsym(library, "ncclCommInitRank");
    printf("%d ", launch(1, (struct triple){2, 3, 4}, (struct triple){5, 6, 7}, 8, 9, 1));
    printf("%d ", allocate(1, (struct extent){2, 3, 4}));
    printf("%d\n", join(1, 2, (struct id){{[0] = 3, [127] = 4}}, 5));
}

/* Calls the driver as a static runtime does: through cuGetProcAddress, by an unexported name. */
CASE(looked_up_revision)
{
    int (*look_up)(const char *, void *, int, long, void *) =
        dlsym(open_library(0), "cuGetProcAddress_v2");
    int (*create)(LONGS, long, long) = NULL;
    look_up("cuCtxCreate", &create, 99000, 0, NULL);
    printf("%d\n", create(0, 0, 0, 0, 0, 0, 0, 0, 200, 1));
}

CASE(successes)
{
    status_function destroy = dlsym(open_library(0), "cudnnDestroy");
    status_function create = dlsym(open_library(0), "cudnnCreate");
    const char *count = getenv("COUNT");
    for (long i = count ? strtol(count, NULL, 10) : 0; i > 0; i--)
        if (destroy(0) || create(0))
            exit(1);
}

/* Takes the functions and statuses from CALLS, as in "cudaMalloc 2 cudaFree 0". */
CASE(listed_calls)
{
    void *library = open_library(0);
    char name[64];
    char status[16];
    int used = 0;
    for (const char *rest = getenv("CALLS");
         rest && sscanf(rest, "%63s %15s%n", name, status, &used) == 2; rest += used)
        call(library, name, (int)strtol(status, NULL, 10));
    exit(getenv("THEN_FAIL") != NULL);
}

__attribute__((noinline)) void inner_function(const char *how)
{
    volatile char secret[] = {'h', 'u', 'n', 't', 'e', 'r', '2', 0};
    call(open_library(0), "cudnnDestroy", 4000);
    assert(!how || *how != 'f');
    if (how && *how == 'a')
        abort();
    for (int i = 0; how && *how == 'k' && i < 100; i++)
        call(open_library(0), "cudnnCreate", 4000);
    if (how && *how == 'k')
        raise(SIGKILL);
    (void)secret[0];
}

/* ENDING is abort, failed-assertion or kill. */
CASE(nested_failure)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    inner_function(getenv("ENDING"));
    puts("returned");
}

static void fail_in_handler(int number)
{
    inner_function(number ? NULL : "");
}

CASE(nested_failure_in_handler)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fail_in_handler}, NULL);
    raise(SIGUSR1);
}
