/* Shortens printed text without losing the known messages in it. */
#ifndef CUDAWHY_OUTPUT_EXCERPTS_H
#define CUDAWHY_OUTPUT_EXCERPTS_H

#include "base/text.h"

enum { MAX_EXCERPT_BYTES = 4096 };

/* The start of the first lines, and then the known messages from the rest. NULL if that is empty.
 */
const char *excerpt_of(LIST(const char) lines);

/* Only the known messages in the text, each on a line. NULL if there is none, or no text. */
const char *recognised_part(const char *text);

#endif
