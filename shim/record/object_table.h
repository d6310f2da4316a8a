/* The address range of each loaded object, and the id by which events refer to it. dl/scan keeps
 * the table up to date. Entries never move, but a freed one is reused. */
#ifndef CUDAWHY_SHIM_RECORD_OBJECT_TABLE_H
#define CUDAWHY_SHIM_RECORD_OBJECT_TABLE_H

#include "rt/nolibc.h"

/* Stack copies hold these entries verbatim, so an entry must start like struct stack_object. */
struct object {
    uintptr_t start;
    _Atomic uintptr_t end; /* 0 while the entry is free; storing 0 frees it */
    int64_t id;            /* a hash of the path, so it is stable across reloads and forks */
    unsigned last_seen;    /* the number of the last scan that found the object */
    unsigned first_seen;   /* the number of the scan that added it */
    bool is_provider;      /* it defines a watched function */
    bool is_recorded;      /* its "map" event has been written */
    bool encloses_another; /* another object is mapped in a gap between its segments */
};

/* The id of the object that contains the address, or 0 if none does. Lock-free. */
int64_t object_id_at(uintptr_t address);

struct object_rows {
    struct object *first;
    size_t count; /* includes free entries */
};

struct object_rows object_table_rows(void);

/* Returns NULL if there is no such entry. The caller must hold the lock. */
struct object *object_table_find(uintptr_t start, int64_t id);

/* Returns NULL if the table is full. The caller must hold the lock, and sets the scan numbers,
 * `is_provider` and `is_recorded`. */
struct object *object_table_add(uintptr_t start, uintptr_t end, int64_t id);

#endif
