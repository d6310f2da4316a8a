/* Fixes for one missing part of an installation, which must come from the same release. */
#ifndef CUDAWHY_FIXES_PART_FIXES_H
#define CUDAWHY_FIXES_PART_FIXES_H

#include "findings/finding.h"
#include "nvidia/driver_parts.h"

/* No wheel, conda package or toolkit can supply it. */
struct fix fix_for_driver_part(const struct facts *facts, const struct driver_part *part);

/* For a part that is missing beside `sibling`, which no package owns: copies it from the wheel of
 * the same release. */
struct fix fix_by_restoring_part(const struct facts *facts, const struct failed_load *failed,
                                 const struct file *sibling);

#endif
