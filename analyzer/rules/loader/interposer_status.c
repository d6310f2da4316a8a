#include "rules/rule.h"

struct finding *diagnose_interposer_status(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}

struct finding *diagnose_interposer_blocks_driver(const struct facts *facts,
                                                  const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}
