/* Fixes that give an installed library the name under which it is requested. */
#ifndef CUDAWHY_FIXES_LINK_FIXES_H
#define CUDAWHY_FIXES_LINK_FIXES_H

#include "findings/finding.h"

/* Links the failed load's name to `copy`, and extends LD_LIBRARY_PATH if the loader would not find
 * the link. If a wheel renamed the copy, the other parts that it renamed get links too. */
struct fix fix_by_linking(const struct facts *facts, const struct failed_load *failed,
                          const struct file *copy);

#endif
