/* A plug-in whose answers depend on glibc knowing that it is the caller. Its sibling has
 * the name of a library in the system's directories, which a wrong caller would load instead. */
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

static int answer_of(void *handle)
{
    int (*answer)(void) = dlsym(handle, "answer");
    return answer ? answer() : -1;
}

void report(void)
{
    void *by_runpath = dlopen("libanl.so.1", RTLD_NOW);
    void *by_origin = dlopen("$ORIGIN/libanl.so.1", RTLD_NOW);
    printf("runpath %d\n", by_runpath ? answer_of(by_runpath) : -1);
    printf("origin %d\n", by_origin ? answer_of(by_origin) : -1);
    printf("next %d\n", answer_of(RTLD_NEXT));
    printf("default %d\n", answer_of(RTLD_DEFAULT));
}

__attribute__((constructor)) static void unwind_through_dlopen(void)
{
    void *frames[64];
    int count = backtrace(frames, 64);
    for (int i = 0; i < count; i++) {
        Dl_info info;
        if (dladdr(frames[i], &info) && info.dli_sname && !strcmp(info.dli_sname, "main"))
            printf("main is frame %d\n", i);
    }
}
