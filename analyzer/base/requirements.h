/* Versions, and requirements of the form "NAME" or "NAME>=1.2,<2". Only the leading numbers of a
 * version count, which is all that pip, conda, dpkg and rpm agree on. */
#ifndef CUDAWHY_BASE_REQUIREMENTS_H
#define CUDAWHY_BASE_REQUIREMENTS_H

#include <stdbool.h>

/* Returns an order as strcmp does, comparing at most `parts` components. 9.1 equals 9.1.0. */
int compare_versions(const char *a, const char *b, int parts);
enum { ALL_PARTS = 8 };

const char *requirement_name(const char *requirement);
/* The lowest version that it allows; NULL if it names none. */
const char *requirement_min_version(const char *requirement);
bool requirement_allows(const char *requirement, const char *version);

#endif
