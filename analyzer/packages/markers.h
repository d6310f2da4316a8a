/* Evaluates Python's environment markers, such as: sys_platform == "linux" and extra == "cublas" */
#ifndef CUDAWHY_PACKAGES_MARKERS_H
#define CUDAWHY_PACKAGES_MARKERS_H

#include <stdbool.h>

struct marker_environment {
    const char *python; /* as "3.11"; NULL if it is not known */
    const char *extra;  /* "" for no extra; NULL matches any */
};

/* Evaluates for Linux on this CPU. A marker that is NULL or cannot be evaluated counts as true. */
bool marker_holds(const char *marker, struct marker_environment setting);

#endif
