/* A growable array of pointers, in the arena. A zeroed list is empty. */
#ifndef CUDAWHY_BASE_LIST_H
#define CUDAWHY_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct list {
    void **items;
    size_t count;
    size_t capacity;
};

/* Declares a list and names the type that its items point to, as in `LIST(struct load) loads`. The
 * compiler does not check that type. */
#define LIST(item_type) struct list
#define EMPTY_LIST ((struct list){0})

/* Loops over a list, as in EACH(const char, name, names). Items added during the loop are visited
 * too. No item is NULL. */
// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are a type and a name.
#define EACH(type, item, list)                                                                     \
    for (type * item, *item##_index = NULL; ((item) = list_at(&(list), (size_t)item##_index));     \
         item##_index = (void *)((size_t)item##_index + 1))

// NOLINTEND(bugprone-macro-parentheses)

static inline void *list_at(const struct list *list, size_t index)
{
    return index < list->count ? list->items[index] : NULL;
}

static inline void *list_last(const struct list *list)
{
    return list_at(list, list->count - 1);
}

/* Adding NULL adds nothing. */
void list_add(struct list *list, const void *item);
void list_add_all(struct list *list, struct list more);
bool list_has(struct list list, const void *item);
void list_add_once(struct list *list, const void *item);

/* The same, comparing items as text. */
bool list_has_text(struct list list, const char *text);
void list_add_text_once(struct list *list, const char *text);

/* `compare` is passed the items, not pointers to them as with qsort. */
void list_sort(struct list *list, int (*compare)(const void *, const void *));

#endif
