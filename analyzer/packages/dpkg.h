/* What dpkg's database says. */
#ifndef CUDAWHY_PACKAGES_DPKG_H
#define CUDAWHY_PACKAGES_DPKG_H

#include "packages/unowned.h"

/* Gives files their owners, and returns the owners' records. When `is_thorough`, these have
 * requirements, and are joined by the CUDA packages and those that depend on one. */
struct list ask_dpkg(struct unowned *unowned, bool is_thorough);

#endif
