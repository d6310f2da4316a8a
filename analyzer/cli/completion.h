/* What the shell offers for an operand, or for the value of an option. */
#ifndef CUDAWHY_CLI_COMPLETION_H
#define CUDAWHY_CLI_COMPLETION_H

#include "base/list.h"

struct completion {
    /* A case of _cudawhy_complete in release/completion.bash, such as "file"; NULL for nothing. */
    const char *kind;
    LIST(const char) (*words)(void); /* for the kinds "word" and "word-list" */
};

#endif
