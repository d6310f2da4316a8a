/* Fixes that change LD_LIBRARY_PATH or LD_PRELOAD. A fix that does not apply has a NULL summary. */
#ifndef CUDAWHY_FIXES_PATH_FIXES_H
#define CUDAWHY_FIXES_PATH_FIXES_H

#include "fixes/path_check.h"

/* Also adds the directories that the library's dependencies need. */
struct fix fix_by_adding_dir(const struct facts *facts, struct fix_goal goal, const char *dir);
struct fix fix_by_dropping_dir(const struct facts *facts, struct fix_goal goal, const char *dir);
/* Replaces a mistyped entry with the directory. */
struct fix fix_by_correcting_entry(const struct facts *facts, struct fix_goal goal,
                                   const char *entry, const char *dir);

/* Adds the files to LD_PRELOAD, which leaves the search for other libraries unchanged. */
struct fix fix_by_preloading(const struct facts *facts, struct fix_goal goal,
                             LIST(struct file) files);
struct fix fix_by_dropping_preload(const struct facts *facts, struct fix_goal goal,
                                   const struct file *file);

/* The first of the fixes that apply and have the highest confidence. */
struct fix best_fix(const struct fix *fixes, size_t count);

/* Replays the failed load with the fix's LD_LIBRARY_PATH. */
struct replay replay_with_fix(const struct facts *facts, const struct failed_load *failed,
                              const struct fix *fix);

/* Prepends a directory to the fix's LD_LIBRARY_PATH without checking it. For a directory that an
 * install will create, which a replay cannot see. */
void add_dir_to_fix(const struct facts *facts, struct fix *fix, const char *dir);

#endif
