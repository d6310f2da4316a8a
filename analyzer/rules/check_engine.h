/* Builds the table of a check, and gives each row that failed a finding as its reason. */
#ifndef CUDAWHY_RULES_CHECK_ENGINE_H
#define CUDAWHY_RULES_CHECK_ENGINE_H

#include "findings/report.h"
#include "rules/rule_table.h"

/* Sets the report's rows and is_ok. `findings` are those of the check's processes. It adjusts their
 * severities to the outcome of their steps, and adds the findings that only a check has. */
void diagnose_check(struct rule_table table, struct report *report, LIST(struct finding) *findings);

#endif
