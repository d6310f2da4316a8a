/* String and path functions on raw bytes. Results are in the arena. None accesses the file
 * system. */
#ifndef CUDAWHY_BASE_TEXT_H
#define CUDAWHY_BASE_TEXT_H

#include "base/list.h"

struct bytes {
    const char *start;
    size_t size;
};

__attribute__((format(printf, 1, 2), returns_nonnull)) char *format(const char *pattern, ...);
__attribute__((returns_nonnull)) char *text_slice(const char *text, size_t length);

/* In these, NULL equals only NULL, and starts with, ends with and contains nothing. */
bool equal(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
bool contains(const char *text, const char *part);
bool is_one_of(const char *text, const char *space_separated_words);

static inline const char *or_else(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

/* The pointer as a string, for use as a table key. */
const char *address_of(const void *object);

/* "1 host", "2 hosts" */
const char *counted(size_t count, const char *noun);

/* Truncates at a UTF-8 character boundary, and appends "..." if anything was removed. */
const char *shortened(const char *text, size_t max_length);

/* Keeps empty parts. NULL and "" give no parts. */
LIST(const char) split(const char *text, const char *separators);
char *join(LIST(const char) parts, const char *separator);

/* The number that the text starts with, or -1. */
int leading_number(const char *text);
/* Part 0 of "9.10.2" is 9; -1 if there is no such part. */
int version_part(const char *version, int index);

/* The value in a list of "NAME=value" entries, or NULL. */
const char *variable_in(LIST(const char) environment, const char *name);

const char *path_basename(const char *path);
char *path_dirname(const char *path);
/* Ignores `dir` if `path` is absolute. Drops "." and repeated slashes, and keeps "..". */
char *path_join(const char *dir, const char *path);
/* Resolves ".." lexically, which gives a wrong result after a symlink. */
char *path_without_dots(const char *path);

#endif
