/* Fixes that change LD_LIBRARY_PATH or LD_PRELOAD. One that does not apply has a NULL summary. */
#ifndef CUDAWHY_FIXES_PATH_FIXES_H
#define CUDAWHY_FIXES_PATH_FIXES_H

#include "fixes/path_check.h"

/* Also adds the directories that the library's own dependencies call for. */
struct fix fix_by_adding_dir(const struct facts *facts, struct fix_goal goal, const char *dir);
struct fix fix_by_dropping_dir(const struct facts *facts, struct fix_goal goal, const char *dir);
/* Puts the directory in the place of an entry that was typed wrongly. */
struct fix fix_by_mending_entry(const struct facts *facts, struct fix_goal goal, const char *entry,
                                const char *dir);

/* `files` are loaded before all else, which changes where nothing else comes from. */
struct fix fix_by_preloading(const struct facts *facts, struct fix_goal goal, struct list files);
struct fix fix_by_dropping_preload(const struct facts *facts, struct fix_goal goal,
                                   const struct file *file);

/* The first that is checked, or else the first that applies. */
struct fix best_fix(const struct fix *fixes, size_t count);

/* How the need would fare with the fix's LD_LIBRARY_PATH. */
struct replay replay_with_fix(const struct facts *facts, const struct failed_load *failed,
                              const struct fix *fix);

/* For a directory that an install is about to create, which no replay can check. */
void add_dir_to_fix(const struct facts *facts, struct fix *fix, const char *dir);

#endif
