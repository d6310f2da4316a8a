/* Usage: traps NAME LIBRARY [LIBRARY]. Each trap prints something that a careless shim changes. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

typedef int (*status_function)(int);

static char **libraries;

static void *open_library(int index)
{
    void *library = dlopen(libraries[index], RTLD_NOW);
    if (!library) {
        puts(dlerror());
        exit(1);
    }
    return library;
}

static int call(void *library, const char *name, int status)
{
    return ((status_function)dlsym(library, name))(status);
}

static void print_error(const char *label)
{
    const char *error = dlerror();
    printf("%s: %s\n", label, error ? error : "none");
}

static void fail_to_load(void)
{
    if (dlopen("libabsent.so", RTLD_NOW))
        exit(1);
}

static void caller_identity(void)
{
    ((void (*)(void))dlsym(open_library(0), "report"))();
}

static void errors(void)
{
    void *library = open_library(0);
    status_function create = dlsym(library, "cudnnCreate");
    fail_to_load();
    print_error("first read");
    print_error("second read");
    fail_to_load();
    printf("found %d\n", dlsym(library, "cudnnDestroy") != NULL);
    print_error("after a good dlsym");
    fail_to_load();
    create(4000);
    printf("errno from the call: %d\n", errno);
    print_error("after a watched call");
    printf("found %d\n", dlsym(library, "cudnnNoSuchThing") != NULL);
    print_error("after a bad dlsym");
    fail_to_load();
    errno = EDOM;
    printf("found %d\n", dlsym(library, "cudnnDestroy") != NULL);
    printf("errno across dlsym: %d\n", errno);
}

extern int cudnnCreate(int) __attribute__((weak));

static void phantoms(void)
{
    open_library(0);
    printf("weak %d, default %d\n", cudnnCreate != NULL,
           dlsym(RTLD_DEFAULT, "cudnnCreate") != NULL);
}

static void two_majors(void)
{
    for (int i = 0; i < 2; i++) {
        void *library = open_library(i);
        printf("%d ", call(library, "cudnnGetVersion", 0));
        printf("%d\n", call(library, "cudnnCreate", 4));
    }
}

static void addresses(void)
{
    void *function = dlsym(open_library(0), "cudnnCreate");
    Dl_info info;
    dladdr(function, &info);
    printf("%s %s %d\n", info.dli_fname, info.dli_sname, info.dli_saddr == function);
}

static void pointer_identity(void)
{
    void *driver = open_library(0);
    int (*look_up)(const char *, void *, int, long, void *) = dlsym(driver, "cuGetProcAddress_v2");
    void *init = NULL;
    look_up("cuInit", &init, 2000, 0, NULL);
    printf("same %d\n", init == dlsym(driver, "cuInit"));
}

#define EIGHT(n) n##1L, n##2L, n##3L, n##4L, n##5L, n##6L, n##7L, n##8L
#define LONGS long, long, long, long, long, long, long, long

static void arguments(void)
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

static void unwinding(void)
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
static void fiber(void)
{
    enum { STACK = 16384, GUARD = 4096 };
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

/* More reloads than the pool has thunks for, if it never took any back. */
static void reload(void)
{
    long sum = 0;
    for (int i = 0; i < 2000; i++) {
        void *library = open_library(0);
        sum += call(library, "cudnnDestroy", 4000);
        dlclose(library);
    }
    printf("sum %ld\n", sum);
}

static void *reload_in_thread(void *unused)
{
    for (int i = 0; i < 200; i++) {
        void *library = open_library(0);
        if (call(library, "cudnnDestroy", 4000) != 4000)
            puts("wrong result");
        dlclose(library);
    }
    return unused;
}

static void races(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, reload_in_thread, NULL);
    int clean_children = 0;
    for (int i = 0; i < 20; i++) {
        int status = 1;
        if (fork() == 0)
            _exit(0);
        wait(&status);
        clean_children += status == 0;
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("%d children\n", clean_children);
}

static void one_failure(void)
{
    printf("%d\n", call(open_library(0), "cudnnDestroy", 4000));
}

static void no_writable_code(void)
{
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        puts("unsupported");
    one_failure();
}

static void descriptors(void)
{
    void *library = open_library(0);
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(folder));)
        printf("%s ", entry->d_name);
    for (int descriptor = 3; descriptor < 256; descriptor++)
        close(descriptor);
    int own = open("own", O_RDWR | O_CREAT | O_TRUNC, 0600);
    call(library, "cudnnDestroy", 4000);
    printf("descriptor %d holds %ld bytes\n", own, (long)lseek(own, 0, SEEK_END));
}

static void limited(int resource, rlim_t limit)
{
    void *library = open_library(0);
    struct rlimit before;
    getrlimit(resource, &before);
    setrlimit(resource, &(struct rlimit){limit, before.rlim_max});
    for (int status = 4000; status < 4100; status++)
        call(library, "cudnnDestroy", status);
    if (resource == RLIMIT_NOFILE)
        setrlimit(resource, &before);
    puts("survived");
}

static void no_descriptors_left(void)
{
    limited(RLIMIT_NOFILE, 3);
}

static void small_files_only(void)
{
    limited(RLIMIT_FSIZE, 4096);
}

static void repeats(void)
{
    status_function destroy = dlsym(open_library(0), "cudnnDestroy");
    for (int i = 0; i < 1000003; i++)
        destroy(4000);
    for (int i = 0; i < 1001; i++)
        fail_to_load();
    printf("%d\n", destroy(5000));
}

static void calls_null(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    call(open_library(0), "cudnnNoSuchThing", 0);
}

static void unread_error(void)
{
    fail_to_load();
}

static atomic_bool is_done;

static void *grow_environment(void *unused)
{
    for (int i = 0; i < 5000; i++) {
        char name[32];
        snprintf(name, sizeof name, "VARIABLE_%d", i);
        setenv(name, "value", 1);
    }
    is_done = true;
    return unused;
}

static void changing_environment(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, grow_environment, NULL);
    for (int i = 0; !is_done && i < 3000; i++) {
        char name[32];
        snprintf(name, sizeof name, "/absent/%d.so", i);
        if (dlopen(name, RTLD_NOW))
            exit(1);
    }
    pthread_join(thread, NULL);
    puts("done");
}

static atomic_bool is_iterating;

static int linger(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    is_iterating = true;
    while (!is_done)
        usleep(1000);
    return 1;
}

static void *iterate(void *unused)
{
    dl_iterate_phdr(linger, NULL);
    return unused;
}

/* The child inherits dl_iterate_phdr's lock from a thread that it does not have. */
static void fork_during_iteration(void)
{
    pthread_t thread;
    int status = 1;
    dlclose(open_library(0));
    pthread_create(&thread, NULL, iterate, NULL);
    while (!is_iterating)
        usleep(1000);
    if (fork() == 0) {
        alarm(5);
        _exit(dlsym(RTLD_DEFAULT, "cuInit") != NULL);
    }
    wait(&status);
    is_done = true;
    pthread_join(thread, NULL);
    puts(status ? "stuck" : "done");
}

#ifdef OWN_ASAN_OPTIONS
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}
#endif

// clang-format off
#define TRAP(function) {#function, function}
static const struct {
    const char *name;
    void (*run)(void);
} traps[] = {
    TRAP(caller_identity), TRAP(errors), TRAP(phantoms), TRAP(two_majors), TRAP(addresses),
    TRAP(pointer_identity), TRAP(arguments), TRAP(unwinding), TRAP(fiber), TRAP(reload),
    TRAP(races), TRAP(one_failure), TRAP(no_writable_code), TRAP(descriptors),
    TRAP(no_descriptors_left), TRAP(small_files_only), TRAP(repeats), TRAP(calls_null),
    TRAP(unread_error), TRAP(changing_environment), TRAP(fork_during_iteration),
};
// clang-format on

int main(int argc, char **argv)
{
    libraries = argv + 2;
    for (size_t i = 0; argc > 2 && i < sizeof traps / sizeof *traps; i++) {
        if (!strcmp(argv[1], traps[i].name)) {
            traps[i].run();
            return 0;
        }
    }
    return 2;
}
