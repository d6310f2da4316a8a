#include "rules/rule_table.h"

#include "base/arena.h"

static const struct rule_row rows[] = {
#define PASS(failure_kind) {.kind = (failure_kind)},
#define RULE(name, ...) {.diagnose = diagnose_##name},
#include "rules/rules.def"
#undef PASS
#undef RULE
};

const struct rule_table RULE_TABLE = {rows, COUNT_OF(rows)};

/* A rule above the first pass would never run. It fails to compile here, on an undeclared name. */
// NOLINTBEGIN(readability-redundant-declaration)
#define PASS(kind) extern char a_rule_must_follow_a_pass;
#define RULE(...) _Static_assert(sizeof a_rule_must_follow_a_pass, "");
#include "rules/rules.def"
// NOLINTEND(readability-redundant-declaration)
