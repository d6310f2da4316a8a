/* Removes what launchers and loggers put before each line of a traceback. */
#ifndef CUDAWHY_OUTPUT_PREFIXES_H
#define CUDAWHY_OUTPUT_PREFIXES_H

#include "output/lines.h"

/* Sets each line's body. Returns the lines of each writer that a tag such as "[rank0]:" names,
 * since the tracebacks of several writers can be interleaved. Untagged lines count as one writer's.
 */
LIST(LIST(struct line)) remove_prefixes(LIST(struct line) lines);

/* Whether the texts are the same except for their numbers. */
bool differ_only_in_numbers(const char *first, const char *second);

#endif
