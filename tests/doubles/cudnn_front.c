/* A test double of cuDNN 9's front library: it loads a sub-library at each function's first use,
 * under four names in turn. Define MAJOR, MINOR and PATCH. With RETURNS_STATUS it reports a
 * missing sub-library as later releases do, instead of aborting. With VERSIONED_NAMES_ONLY it
 * leaves out the last name, which has no version. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef MAJOR
#define MAJOR 9
#define MINOR 1
#define PATCH 0
#endif

#ifdef VERSIONED_NAMES_ONLY
#define NAME_COUNT 3
#else
#define NAME_COUNT 4
#endif

static void *find(const char *part, const char *function)
{
    char names[4][64];
    snprintf(names[0], sizeof *names, "libcudnn_%s.so.%d.%d.%d", part, MAJOR, MINOR, PATCH);
    snprintf(names[1], sizeof *names, "libcudnn_%s.so.%d.%d", part, MAJOR, MINOR);
    snprintf(names[2], sizeof *names, "libcudnn_%s.so.%d", part, MAJOR);
    snprintf(names[3], sizeof *names, "libcudnn_%s.so", part);
    for (int i = 0; i < NAME_COUNT; i++) {
        void *library = dlopen(names[i], RTLD_NOW);
        if (library)
            return dlsym(library, function);
    }
#ifdef RETURNS_STATUS
    return NULL;
#else
    fprintf(stderr, "Unable to load any of {");
    for (int i = 0; i < NAME_COUNT; i++)
        fprintf(stderr, "%s%s", names[i], i + 1 < NAME_COUNT ? ", " : "}\n");
    abort();
#endif
}

static int forward(const char *part, const char *name, void *argument)
{
    int (*function)(void *) = find(part, name);
    return function ? function(argument) : 3009;
}

int cudnnCreate(void *handle)
{
    return forward("graph", "cudnnCreate", handle);
}

int cudnnCreateTensorDescriptor(void *descriptor)
{
    return forward("ops", "cudnnCreateTensorDescriptor", descriptor);
}

size_t cudnnGetVersion(void)
{
    size_t (*function)(void) = find("graph", "cudnnGetVersion");
    return function ? function() : 0;
}
