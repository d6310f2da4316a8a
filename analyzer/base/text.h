/* Text and paths as raw bytes. Results live in the arena. Nothing here touches the machine. */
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
bool is_one_of(const char *text, const char *words_between_spaces);

static inline const char *or_else(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

/* A key by which a table can hold something for this very thing. */
const char *address_of(const void *thing);

/* "1 host", "2 hosts" */
const char *counted(size_t count, const char *noun);

/* Cut between characters, with "..." if anything was cut. */
const char *shortened(const char *text, size_t longest);

/* Keeps empty parts. NULL and "" give no parts. */
struct list split(const char *text, const char *separators);
char *join(struct list parts, const char *separator);

/* The number that the text starts with, or -1. */
int leading_number(const char *text);
/* Part 0 of "9.10.2" is 9; -1 if there is no such part. */
int version_part(const char *version, int index);

/* The value in a list of "NAME=value" entries, or NULL. */
const char *variable_in(struct list environment, const char *name);

const char *path_basename(const char *path);
char *path_dirname(const char *path);
/* An absolute `path` ignores `directory`. Drops "." and repeated slashes; keeps "..". */
char *path_join(const char *dir, const char *path);
/* Resolves ".." by the text alone, which is wrong across a link. */
char *path_without_dots(const char *path);

#endif
