/* Diagnoses every process of a trace, and makes one report of the findings. */
#ifndef CUDAWHY_RULES_DIAGNOSE_H
#define CUDAWHY_RULES_DIAGNOSE_H

#include "findings/report.h"

const struct report *diagnose(const struct model *model);

struct rule_table;
const struct report *diagnose_with(const struct rule_table *table, const struct model *model);

#endif
