/* The evidence and the fix for a file that has no code for a GPU. */
#ifndef CUDAWHY_FIXES_WRONG_BUILDS_H
#define CUDAWHY_FIXES_WRONG_BUILDS_H

#include "analysis/gpu_code.h"
#include "findings/finding.h"

void explain_wrong_build(const struct facts *facts, struct finding *finding,
                         struct wrong_build wrong);

#endif
