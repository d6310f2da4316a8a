/* Adds the evidence and the fix for a library whose only installed copy is too old. */
#ifndef CUDAWHY_FIXES_UPGRADES_H
#define CUDAWHY_FIXES_UPGRADES_H

#include "findings/finding.h"

void add_upgrade_advice(const struct facts *facts, struct finding *finding,
                        const struct unmet_import *unmet);

#endif
