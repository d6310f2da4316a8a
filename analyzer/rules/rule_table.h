/* rules.def as an array. The engine takes it as an argument, so that a test can reorder it. */
#ifndef CUDAWHY_RULES_RULE_TABLE_H
#define CUDAWHY_RULES_RULE_TABLE_H

#include "rules/rule.h"

/* A row of rules.def: a rule, or the start of a pass if `diagnose` is NULL. */
struct rule_row {
    enum failure_kind kind; /* of a pass */
    rule_function *diagnose;
};

struct rule_table {
    const struct rule_row *rows;
    size_t count;
};

extern const struct rule_table RULE_TABLE;

#endif
