/* Decides where an exception's message ends. Nothing marks that, so it is judged from the form of
 * the lines that follow. */
#ifndef CUDAWHY_OUTPUT_MESSAGE_END_H
#define CUDAWHY_OUTPUT_MESSAGE_END_H

#include "output/exception.h"

enum message_place {
    IN_LOG,     /* the program's next output may follow at once */
    AT_END,     /* of the program, a thread or a test */
    IN_MESSAGE, /* of another exception, whose own text may follow */
};

/* Adds the further lines of the message that starts at `first`, and its notes. Only lines before
 * `limit` are considered. Returns the index of the message's last line. */
size_t read_rest_of_message(struct exception *exception, LIST(struct line) lines, size_t first,
                            size_t limit, enum message_place place);

/* Whether the line says that the program continues. */
bool announces_a_fallback(const struct line *line);

#endif
