#include "rules/rule.h"

struct finding *diagnose_stale_dlerror(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}
