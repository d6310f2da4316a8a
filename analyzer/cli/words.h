/* The words that --help and the completion take from the tables of codes, libraries
 * and frameworks. */
#ifndef CUDAWHY_CLI_WORDS_H
#define CUDAWHY_CLI_WORDS_H

#include "base/list.h"

/* The names that `check --require` takes. */
LIST(const char) requirement_words(void);
/* The finding codes and library names that `explain` takes. */
LIST(const char) explain_words(void);

/* The same as a paragraph for --help. */
const char *describe_requirement_words(void);
const char *describe_explain_words(void);

/* "a, b or c" */
const char *join_choices(LIST(const char) words);

#endif
