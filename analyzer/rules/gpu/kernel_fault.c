#include "rules/rule.h"

struct finding *diagnose_kernel_fault(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}

struct finding *diagnose_kernel_fault_at_exit(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}
