/* Failures that a process states in its output, for when no watched call shows them. */
#ifndef CUDAWHY_ANALYSIS_STATED_FAILURES_H
#define CUDAWHY_ANALYSIS_STATED_FAILURES_H

#include "model/model.h"
#include "nvidia/messages.h"

/* The last message that has this finding code as its likeliest cause, or NULL. */
const struct message_match *message_blaming(const struct process *process, const char *code);

/* Whether the process ended with an exception that does not have the message. */
bool ended_with_another_error(const struct process *process, const struct message_match *message);

/* The same as message_blaming, but NULL if the process went on to end with another error. */
const struct message_match *final_message_blaming(const struct process *process, const char *code);

bool is_descendant_of(const struct process *process, const struct process *ancestor);

/* Whether a descendant had a call that passes the test. A parent repeats its worker's error, but
 * the worker's own call says more. */
bool descendant_has_call(const struct model *model, const struct process *ancestor,
                         bool (*passes)(const struct call *));

#endif
