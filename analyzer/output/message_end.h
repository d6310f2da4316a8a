/* Decides where an exception's message ends. Nothing marks that, so it is judged from the form of
 * the lines that follow. */
#ifndef CUDAWHY_OUTPUT_MESSAGE_END_H
#define CUDAWHY_OUTPUT_MESSAGE_END_H

#include "output/exception.h"

/* Adds the further lines of the message that starts at `first`, and its notes. Only lines before
 * `limit` are considered. Returns the index of the message's last line. */
size_t read_rest_of_message(struct exception *exception, LIST(struct line) lines, size_t first,
                            size_t limit, bool may_be_long);

/* Whether a known message in the line says that the program continues. */
bool announces_a_fallback(const struct line *line);

#endif
