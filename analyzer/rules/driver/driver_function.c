#include "rules/rule.h"

struct finding *diagnose_driver_lacks_import(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}

struct finding *diagnose_driver_lacks_function(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}
