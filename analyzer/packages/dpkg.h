/* Reads dpkg's database. */
#ifndef CUDAWHY_PACKAGES_DPKG_H
#define CUDAWHY_PACKAGES_DPKG_H

#include "packages/owner_query.h"

/* Sets the owner of each file that dpkg installed, and returns those packages. If `is_thorough`, it
 * adds their requirements, and also returns the CUDA packages and those that depend on one. */
LIST(struct package) query_dpkg(struct owner_query *query, bool is_thorough);

#endif
