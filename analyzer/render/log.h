/* The output of `cudawhy log`: each process's loads and statuses, in order. */
#ifndef CUDAWHY_RENDER_LOG_H
#define CUDAWHY_RENDER_LOG_H

#include <stdio.h>

#include "model/model.h"

void render_log(FILE *out, const struct model *model);

#endif
