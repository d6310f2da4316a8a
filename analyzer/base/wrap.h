/* Breaks text into lines that fit a terminal. */
#ifndef CUDAWHY_BASE_WRAP_H
#define CUDAWHY_BASE_WRAP_H

#include <stdio.h>

/* Prints `lead`, then `text` wrapped at 80 columns. Later lines are indented as wide as `lead`. */
void print_wrapped(FILE *out, const char *lead, const char *text);

#endif
