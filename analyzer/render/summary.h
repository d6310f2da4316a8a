/* The parts of a report that every format shows. */
#ifndef CUDAWHY_RENDER_SUMMARY_H
#define CUDAWHY_RENDER_SUMMARY_H

#include "rules/report.h"

extern const char *const SEVERITY_NAMES[];
extern const char *const EFFECT_NAMES[];

/* What the user ran; may be empty. */
struct list command_of(const struct model *model);

/* One object for each file that any process mapped, less programs and the shim. */
struct list libraries_of(const struct model *model);

/* One call for each function and status, with the count over all processes. */
struct list calls_of(const struct model *model);

#endif
