/* A framework that was built without CUDA. */
#ifndef CUDAWHY_RULES_PACKAGE_CPU_BUILDS_H
#define CUDAWHY_RULES_PACKAGE_CPU_BUILDS_H

#include "analysis/facts.h"

/* `core` is one of the framework's libraries, and may be NULL. */
struct finding *report_cpu_build(struct facts *facts, const char *framework,
                                 const struct file *core, enum severity severity);

#endif
