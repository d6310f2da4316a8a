/* Fixes that install the package of a missing library. */
#ifndef CUDAWHY_FIXES_INSTALL_FIXES_H
#define CUDAWHY_FIXES_INSTALL_FIXES_H

#include "findings/finding.h"

/* Installs the packages for the failed load's library and for the sonames in `also_missing`.
 * Extends LD_LIBRARY_PATH if the loader would not find them. */
struct fix fix_by_installing(const struct facts *facts, const struct failed_load *failed,
                             LIST(const char) also_missing);
/* Like fix_by_installing, but adds to an existing fix, and replaces its summary. */
void add_install_to_fix(const struct facts *facts, const struct failed_load *failed,
                        LIST(const char) also_missing, struct fix *fix);

/* For a library that is installed only in another major version. Switches the framework to its
 * build for that version if there is one, and otherwise installs the wanted version. */
struct fix fix_for_other_major(const struct facts *facts, const struct failed_load *failed,
                               LIST(const char) also_missing, const struct file *installed);

/* For an extension that requires another release of a framework than the one in use: installs the
 * extension's release that matches the framework. The summary is NULL if this does not apply. */
struct fix fix_by_matching_framework(const struct facts *facts, const struct package *extension);

/* Adds a directory that the fix will install into to LD_LIBRARY_PATH, unless the loader already
 * searches it ahead of any old copy. */
void add_dir_unless_searched(const struct facts *facts, const struct failed_load *failed,
                             struct fix *fix, const char *dir);

#endif
