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
