/* What the disk has to offer for a library that could not be loaded. */
#ifndef CUDAWHY_RULES_COPIES_H
#define CUDAWHY_RULES_COPIES_H

#include "rules/inquiry.h"

enum copy_kind {
    COPY_DAMAGED,
    COPY_OUT_OF_REACH,
    COPY_BY_ANOTHER_NAME,
    COPY_OF_A_SIBLING, /* the rest of its package is there */
    COPY_OF_ANOTHER_MAJOR,
    COPY_NONE,
};

struct copy {
    enum copy_kind kind;
    const struct file *file;
};

/* The most telling kind of copy, and the best one of that kind. */
struct copy find_copy(const struct inquiry *inquiry, const struct need *need);

/* Whether the asker would find this file if it asked for it by name. */
bool is_searched(const struct inquiry *inquiry, const struct need *need, const struct file *file);

#endif
