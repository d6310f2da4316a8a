/* cudawhy's own messages to the user, as opposed to its reports. */
#ifndef CUDAWHY_BASE_MESSAGES_H
#define CUDAWHY_BASE_MESSAGES_H

#include <stdbool.h>

/* Prints "cudawhy: MESSAGE" as one line on stderr, with unprintable bytes escaped. */
void complain(const char *message);

/* Whether stderr is a terminal on which a progress line can be overwritten. */
bool shows_progress(void);

/* Flushes stdout and returns `status`. If stdout could not be written, says so and returns 2. */
int finish_output(int status);

#endif
