/* The parts of a text report on a running job: its processes, and the stacks of their threads. */
#ifndef CUDAWHY_RENDER_JOB_H
#define CUDAWHY_RENDER_JOB_H

#include "model/model.h"
#include "render/style.h"

void render_job_head(FILE *out, const struct model *model, struct style style);
void render_threads(FILE *out, const struct model *model, struct style style);

#endif
