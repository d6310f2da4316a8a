#include "rules/rule.h"

struct finding *diagnose_interposer_crash(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}
