#include "record/object_table.h"

#include <stdatomic.h>

enum { MAX_OBJECTS = 8192, HINT_COUNT = 64 };

LARGE_TABLE static struct object objects[MAX_OBJECTS];
static atomic_size_t used;

static bool contains(const struct object *object, uintptr_t address)
{
    return address < object->end && address >= object->start;
}

int64_t object_id_at(uintptr_t address)
{
    /* Programs poll with calls that fail, so a repeat must not cost a search. */
    static _Atomic uint16_t hints[HINT_COUNT];
    _Atomic uint16_t *hint = &hints[hash_mix(0, address) % HINT_COUNT];
    const struct object *found = &objects[*hint];
    if (contains(found, address) && !found->encloses_another)
        return found->id;
    found = NULL;
    for (const struct object *object = objects; object < objects + used; object++)
        if (contains(object, address) && (!found || object->start > found->start))
            found = object;
    if (!found)
        return 0;
    *hint = (uint16_t)(found - objects);
    return found->id;
}

struct object_rows object_table_rows(void)
{
    return (struct object_rows){objects, used};
}

/* Every scan lists the objects in nearly the same order, so each search resumes after the last. */
struct object *object_table_find(uintptr_t start, int64_t id)
{
    static size_t cursor;
    for (size_t tried = 0; tried < used; tried++) {
        struct object *object = &objects[cursor++ % used];
        if (object->end && object->start == start && object->id == id)
            return object;
    }
    return NULL;
}

static struct object *free_entry(void)
{
    for (size_t i = 0; i < used; i++)
        if (!objects[i].end)
            return &objects[i];
    return used < MAX_OBJECTS ? &objects[used++] : NULL;
}

struct object *object_table_add(uintptr_t start, uintptr_t end, int64_t id)
{
    struct object *object = free_entry();
    if (!object)
        return NULL;
    object->start = start;
    object->id = id;
    object->encloses_another = false;
    for (struct object *other = objects; other < objects + used; other++)
        if (contains(other, start))
            other->encloses_another = true;
    /* Stored last, since this makes the entry visible to threads that do not hold the lock. */
    object->end = end;
    return object;
}
