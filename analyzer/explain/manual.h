/* docs/causes.md, which is built into the program so that the page and `explain` cannot differ. */
#ifndef CUDAWHY_EXPLAIN_MANUAL_H
#define CUDAWHY_EXPLAIN_MANUAL_H

#include "base/list.h"

/* A paragraph or list item, on one line and without markup. */
struct paragraph {
    const char *text;
    bool is_item;
};

/* What follows a heading of the form "### `code`". */
struct section {
    const char *code;
    const char *group;   /* the "##" heading above it */
    const char *summary; /* its first sentence */
    LIST(struct paragraph) paragraphs;
};

/* A row of the table under the heading "## Statuses". */
struct status_row {
    LIST(const char) statuses; /* texts such as "cuDNN 1001" */
    const char *meaning;
    LIST(const char) codes;
};

struct manual {
    LIST(struct section) sections;
    LIST(const struct status_row) status_rows;
};

struct manual manual_read(void);

/* NULL if the code has none. */
const struct section *manual_section(const struct manual *manual, const char *code);

#endif
