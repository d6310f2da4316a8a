/* Writes the output records of each process, within a limit for the whole trace. */
#ifndef CUDAWHY_COLLECT_OUTPUTS_H
#define CUDAWHY_COLLECT_OUTPUTS_H

#include "collect/collect.h"
#include "collect/process_summary.h"

struct output_collector;
struct output_collector *new_output_collector(struct streams streams, struct trace_source source);

/* Call it after the stream's events were added to the summary. It notes in the summary whether the
 * process printed a failure. */
void collect_output(struct output_collector *collector, const struct stream *stream,
                    struct process_summary *summary, int64_t number, FILE *out);

/* What the trace keeps of a library's log, by the same rules. NULL if nothing. */
const char *kept_part_of_log(struct output_collector *collector, const struct stream *stream,
                             const char *log);

#endif
