#include "rules/rule.h"

struct finding *diagnose_device_busy(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}

struct finding *diagnose_device_busy_at_exit(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}
