/* Reduces what programs printed, and the logs that libraries gave them, for a shared trace. */
#ifndef CUDAWHY_SHARE_PRINTED_TEXT_H
#define CUDAWHY_SHARE_PRINTED_TEXT_H

#include "trace/trace.h"

/* Keeps only the known messages of each text. Returns how many texts lost something. */
size_t keep_only_known_messages(struct trace *trace);

/* The distinct lines of such text that the trace holds, each exception's with its type. */
LIST(const char) printed_lines_in(const struct trace *trace);

#endif
