/* What to do about a program that the shim cannot go into. */
#ifndef CUDAWHY_FIXES_UNTRACEABLE_ADVICE_H
#define CUDAWHY_FIXES_UNTRACEABLE_ADVICE_H

/* Says that it was not traced, why, and how to see into it instead. `obstacle` may be NULL. */
const char *describe_untraced(const char *path, const char *obstacle);

#endif
