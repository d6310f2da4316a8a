/* Queries rpm's database. It has three formats, so the system's rpm command is run to read it. */
#ifndef CUDAWHY_PACKAGES_RPM_H
#define CUDAWHY_PACKAGES_RPM_H

#include "packages/owner_query.h"

/* Sets the owner of each file that rpm installed, and returns those packages. If `is_thorough`, it
 * adds their requirements. */
LIST(struct package) query_rpm(struct owner_query *query, bool is_thorough);
/* The same from rpm's output, which is modified in place and may be NULL. */
LIST(struct package) parse_rpm_output(char *output, struct owner_query *query, bool is_thorough);

#endif
