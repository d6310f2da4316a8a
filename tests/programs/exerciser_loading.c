/* Cases about dlopen, dlsym, dladdr and dlerror. */
#include "exerciser.h"

#include <errno.h>
#include <sys/resource.h>

static void print_error(const char *label)
{
    const char *error = dlerror();
    printf("%s: %s\n", label, error ? error : "none");
}

CASE(caller_identity)
{
    ((void (*)(void))dlsym(open_library(0), "report"))();
}

CASE(errors)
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

CASE(undefined_symbols)
{
    open_library(0);
    printf("weak %d, default %d\n", cudnnCreate != NULL,
           dlsym(RTLD_DEFAULT, "cudnnCreate") != NULL);
}

CASE(two_majors)
{
    for (int i = 0; i < 2; i++) {
        void *library = open_library(i);
        printf("%d ", call(library, "cudnnGetVersion", 0));
        printf("%d\n", call(library, "cudnnCreate", 4));
    }
}

CASE(addresses)
{
    void *function = dlsym(open_library(0), "cudnnCreate");
    Dl_info info;
    dladdr(function, &info);
    printf("%s %s %d\n", info.dli_fname, info.dli_sname, info.dli_saddr == function);
}

CASE(pointer_identity)
{
    void *driver = open_library(0);
    int (*look_up)(const char *, void *, int, long, void *) = dlsym(driver, "cuGetProcAddress_v2");
    void *init = NULL;
    look_up("cuInit", &init, 2000, 0, NULL);
    printf("same %d\n", init == dlsym(driver, "cuInit"));
}

/* Enough reloads to exhaust the shim's pool of thunks, unless it reuses them. */
CASE(reload)
{
    long sum = 0;
    for (int i = 0; i < 2000; i++) {
        void *library = open_library(0);
        sum += call(library, "cudnnDestroy", 4000);
        dlclose(library);
    }
    printf("sum %ld\n", sum);
}

CASE(calls_null)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    call(open_library(0), "cudnnNoSuchThing", 0);
}

CASE(unread_error)
{
    fail_to_load();
}

CASE(answer_of_plugin)
{
    printf("%d\n", call(open_library(0), "answer", 0));
}

CASE(deepbind)
{
    printf("%d\n", call(dlopen(library_path(0), RTLD_NOW | RTLD_DEEPBIND), "main", 0));
}
