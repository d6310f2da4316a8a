/* Exit statuses that parents got from wait(). A process that is killed cannot record its own. */
#ifndef CUDAWHY_MODEL_REAPING_H
#define CUDAWHY_MODEL_REAPING_H

#include "model/model.h"

/* Indexes one EVENT_REAPED event of this parent. */
void model_add_reaping(struct model *model, const struct process *parent,
                       const struct event *event);

/* The first event at or after `time` in which `parent_pid` reaped `pid`, or NULL. `start` is the
 * start event of any process on the same host. */
const struct event *model_reaping(const struct model *model, const struct event *start,
                                  int64_t parent_pid, int64_t pid, int64_t time);
struct exit_status exit_status_of_reaping(const struct event *reaped);

/* Gives each process that recorded no exit the status that its parent saw. */
void model_resolve_exit_statuses(const struct model *model);

#endif
