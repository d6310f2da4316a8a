/* Each case prints something that would differ if the shim changed the program's behaviour. */
#ifndef CUDAWHY_TESTS_EXERCISER_H
#define CUDAWHY_TESTS_EXERCISER_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef int (*status_function)(int);

void add_case(const char *name, void (*run)(void));

#define CASE(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_case(#name, name);                                                                     \
    }                                                                                              \
    static void name(void)

/* The index counts the libraries on the command line, from 0. */
const char *library_path(int index);
void *open_library(int index);
int call(void *library, const char *name, int status);
void fail_to_load(void);

#endif
