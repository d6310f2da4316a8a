/* A hash table from strings to pointers, in the arena. A zeroed table is empty. Keys are not
 * copied. */
#ifndef CUDAWHY_BASE_TABLE_H
#define CUDAWHY_BASE_TABLE_H

#include <stddef.h>

struct table {
    struct table_slot *slots;
    size_t count;
    size_t capacity;
};

/* Declares a table and names the type that its values point to, as LIST does. */
#define TABLE(value_type) struct table

void *table_get(const struct table *table, const char *key);
/* Looks up the number's decimal string, without allocating. */
void *table_get_number(const struct table *table, long key);
void table_set(struct table *table, const char *key, const void *value);

#endif
