/* What rpm's database says. The system's own rpm is asked, since there are three formats. */
#ifndef CUDAWHY_PACKAGES_RPM_H
#define CUDAWHY_PACKAGES_RPM_H

#include "packages/unowned.h"

/* Gives files their owners, and returns the owners' records, with requirements if `is_thorough`. */
struct list ask_rpm(struct unowned *unowned, bool is_thorough);
/* The same, from what rpm printed, which is cut up in place and may be NULL. */
struct list parse_rpm_answer(char *answer, struct unowned *unowned, bool is_thorough);

#endif
