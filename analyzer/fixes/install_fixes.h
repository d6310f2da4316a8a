/* Fixes that install a library that is absent, under its real package name. */
#ifndef CUDAWHY_FIXES_INSTALL_FIXES_H
#define CUDAWHY_FIXES_INSTALL_FIXES_H

#include "analysis/facts.h"

/* Installs the packages for the wanted library and for `also`, a list of other sonames, and makes
 * them reachable if need be. */
struct fix fix_by_installing(const struct facts *facts, const struct failed_load *failed,
                             struct list also);
/* The same, on top of a fix that may set variables. It replaces the summary. */
void add_install_to_fix(const struct facts *facts, const struct failed_load *failed,
                        struct list also, struct fix *fix);

/* The framework's build for the major that is installed instead, or else the same again. */
struct fix fix_for_other_major(const struct facts *facts, const struct failed_load *failed,
                               struct list also, const struct file *installed);

/* For an extension that pins another release of a framework than the one in use: its own release
 * for that one. Otherwise a NULL summary. */
struct fix fix_by_matching_framework(const struct facts *facts, const struct package *extension);

/* For a directory that the fix is about to fill. */
void add_dir_unless_searched(const struct facts *facts, const struct failed_load *failed,
                             struct fix *fix, const char *dir);

#endif
