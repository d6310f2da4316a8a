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

/* A framework that is published in one build for each major of some library. */
struct framework_build {
    const struct file *installed; /* one of its files; NULL if no such framework is involved */
    const char *replacement;      /* the requirement for the other major; NULL if there is none */
};

/* The framework behind a need, and its build for the copy that is installed instead. */
struct framework_build find_framework_build(const struct inquiry *inquiry, const struct need *need,
                                            const struct file *installed_instead);

#endif
