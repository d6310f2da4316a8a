/* Recognizes mistyped entries of a search path such as LD_LIBRARY_PATH. */
#ifndef CUDAWHY_LOADER_PATH_TYPOS_H
#define CUDAWHY_LOADER_PATH_TYPOS_H

#include "base/list.h"

/* Whether one path component could be a typo for the other: they differ by a letter or two, or only
 * in a version number. */
bool is_near_miss(const char *typed, const char *real);

/* What the user may have meant: the entry itself, then its parts when split at quotes, spaces and
 * commas. The loader treats those as ordinary characters. */
LIST(const char) readings_of_entry(const char *entry);

/* If the entry seems meant for `dir`, says what is wrong with it; otherwise NULL. `is_absent` means
 * that the entry is not an existing directory. */
const char *typo_in_entry(const char *entry, const char *cwd, const char *dir, bool is_absent);

#endif
