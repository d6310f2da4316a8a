/* Fixes that change LD_LIBRARY_PATH, each checked by replaying the process's loads with it. */
#ifndef CUDAWHY_RULES_PATH_FIXES_H
#define CUDAWHY_RULES_PATH_FIXES_H

#include "rules/inquiry.h"

/* Which loads a fix is meant to change. It is checked only if it changes no others. */
struct aim {
    const struct family *family; /* may be NULL */
    const struct need *need;     /* must then succeed; may be NULL */
    struct list other_needs;     /* must then succeed too, */
    struct list other_folders;   /* from these */
};

/* Also adds the folders that the library's own dependencies call for. */
struct fix fix_by_adding_folder(const struct inquiry *inquiry, struct aim aim, const char *folder);

/* A NULL summary if the folder is not in the variable. */
struct fix fix_by_dropping_folder(const struct inquiry *inquiry, struct aim aim,
                                  const char *folder);

/* For a folder that an install is about to create, which no replay can check. */
void add_folder_to_fix(const struct inquiry *inquiry, struct fix *fix, const char *folder);

#endif
