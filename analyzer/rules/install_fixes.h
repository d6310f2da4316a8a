/* Fixes that install packages, in the words of the user's own installer. */
#ifndef CUDAWHY_RULES_INSTALL_FIXES_H
#define CUDAWHY_RULES_INSTALL_FIXES_H

#include "rules/inquiry.h"

/* Each of these takes a file that a package owns, and acts on that package's environment.
 * They give NULL for a folder filled by `pip install --target`, which pip does not manage. */
const char *install_command(const struct inquiry *inquiry, const struct file *owned,
                            const char *requirement);
const char *uninstall_command(const struct inquiry *inquiry, const struct file *owned);
const char *reinstall_command(const struct inquiry *inquiry, const struct file *owned);

/* Installs NVIDIA's packages for the wanted library and for `also`, a list of other sonames, and
 * makes them reachable if need be. */
struct fix fix_by_installing(const struct inquiry *inquiry, const struct need *need,
                             struct list also);

/* A file of the package that really asked; NULL if that is not known. */
const struct file *package_behind(const struct inquiry *inquiry, const struct need *need);

/* For a framework with one build for each major: the requirement that suits the copy which is
 * installed instead. NULL if there is none, or if `framework` is NULL. */
const char *replacement_build(const struct file *framework, const struct need *need,
                              const struct file *installed_instead);

#endif
