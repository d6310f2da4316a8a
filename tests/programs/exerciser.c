/* Usage: exerciser NAME LIBRARY [LIBRARY]. The cases are in exerciser_*.c. */
#include "exerciser.h"

#include <string.h>

enum { MAX_CASES = 64 };

static struct {
    const char *name;
    void (*run)(void);
} cases[MAX_CASES];
static int case_count;
static char **libraries;

void add_case(const char *name, void (*run)(void))
{
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

const char *library_path(int index)
{
    return libraries[index];
}

void *open_library(int index)
{
    void *library = dlopen(libraries[index], RTLD_NOW);
    if (!library) {
        puts(dlerror());
        exit(1);
    }
    return library;
}

int call(void *library, const char *name, int status)
{
    return ((status_function)dlsym(library, name))(status);
}

void fail_to_load(void)
{
    if (dlopen("libabsent.so", RTLD_NOW))
        exit(1);
}

#ifdef OWN_ASAN_OPTIONS
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}
#endif

int main(int argc, char **argv)
{
    libraries = argv + 2;
    for (int i = 0; argc > 2 && i < case_count; i++) {
        if (!strcmp(argv[1], cases[i].name)) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
