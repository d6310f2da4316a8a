/* Fixes that install a library that is absent, under its real package name. */
#ifndef CUDAWHY_FIXES_INSTALL_FIXES_H
#define CUDAWHY_FIXES_INSTALL_FIXES_H

#include "analysis/facts.h"

/* Installs the packages for the wanted library and for `also`, a list of other sonames, and makes
 * them reachable if need be. */
struct fix fix_by_installing(const struct inquiry *inquiry, const struct need *need,
                             struct list also);
/* The same, on top of a fix that may set variables. It replaces the summary. */
void add_install_to_fix(const struct inquiry *inquiry, const struct need *need, struct list also,
                        struct fix *fix);

/* The framework's build for the major that is installed instead, or else the same again. */
struct fix fix_for_other_major(const struct inquiry *inquiry, const struct need *need,
                               struct list also, const struct file *installed);

/* For an extension that pins another release of a framework than the one in use: its own release
 * for that one. Otherwise a NULL summary. */
struct fix fix_by_matching_framework(const struct inquiry *inquiry,
                                     const struct package *extension);

/* For a folder that the fix is about to fill. */
void add_folder_unless_searched(const struct inquiry *inquiry, const struct need *need,
                                struct fix *fix, const char *folder);

#endif
