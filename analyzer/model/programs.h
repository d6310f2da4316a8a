/* Identifies the user's command, and accounts for programs that were executed but wrote no events.
 */
#ifndef CUDAWHY_MODEL_PROGRAMS_H
#define CUDAWHY_MODEL_PROGRAMS_H

#include "model/model.h"

/* A short name for the process: the base name of argv[0]. */
const char *process_name(const struct process *process);

/* Whether a replay of the program's start-up fails to find a library, a symbol version, or a
 * symbol. */
bool cannot_start(const struct model *model, const struct process *process);

/* For each exec by this process that no start event followed, adds a simulated process if the
 * loader must have rejected the program, and otherwise adds the event to `model->unseen_execs`. */
void model_follow_unseen_execs(struct model *model, struct process *process);

/* These set `model->command` and `model->exit_status`: the first for a traced run, and the second
 * for the trace of `cudawhy attach`. */
void model_find_command(struct model *model);
void model_add_snapshot(struct model *model);

#endif
