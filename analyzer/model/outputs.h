/* What each process printed, with the known messages in it. */
#ifndef CUDAWHY_MODEL_OUTPUTS_H
#define CUDAWHY_MODEL_OUTPUTS_H

#include "model/model.h"
#include "nvidia/messages.h"

void model_add_output(struct process *process, const struct output *output);

/* The last message of the process that can have this finding code as its cause, or NULL. */
const struct message_match *message_suggesting(const struct process *process, const char *code);

#endif
