/* The interface of a rule, and a declaration of each rule in rules.def. */
#ifndef CUDAWHY_RULES_RULE_H
#define CUDAWHY_RULES_RULE_H

#include "analysis/failure.h"
#include "findings/finding.h"

/* Returns a new finding, or NULL if the evidence does not show this rule's cause. It changes
 * nothing and never touches the machine. `finding->explains` lists any other failures that it
 * covers. */
typedef struct finding *rule_function(const struct facts *facts, const struct failure *failure);

#define PASS(kind)
#define RULE(name, ...) rule_function diagnose_##name;
#include "rules/rules.def" // NOLINT(readability-redundant-declaration): a rule may be in two passes
#undef PASS
#undef RULE

#endif
