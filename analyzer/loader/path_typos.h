/* The ways in which an entry of a search path gets typed wrongly. */
#ifndef CUDAWHY_LOADER_PATH_TYPOS_H
#define CUDAWHY_LOADER_PATH_TYPOS_H

#include "base/list.h"

/* Whether one step of a path could be a slip for the other: a letter or two, or a version. */
bool is_near_miss(const char *typed, const char *real);

/* The entry itself, then its parts without the quotes, spaces and commas that the loader keeps. */
struct list readings_of_entry(const char *entry);

/* If the entry seems meant for this directory, what is wrong with it; else NULL. `is_absent` says
 * that the entry names no directory. */
const char *typo_in_entry(const char *entry, const char *cwd, const char *dir, bool is_absent);

#endif
