/* The warning for a step of a check that failed, crashed or hung for a reason that no rule found.
 */
#ifndef CUDAWHY_RULES_CHECK_UNEXPLAINED_STEP_H
#define CUDAWHY_RULES_CHECK_UNEXPLAINED_STEP_H

#include "findings/report.h"

struct finding *report_unexplained_step(const struct facts *facts, const struct row *row);

#endif
