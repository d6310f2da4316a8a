/* Builds the "map" and "unmap" events. The caller must hold the lock, and call stream_flush. */
#ifndef CUDAWHY_SHIM_DL_MAP_EVENTS_H
#define CUDAWHY_SHIM_DL_MAP_EVENTS_H

#include "record/object_table.h"

/* Counts one more mapping of the object's file. Returns false once it has been mapped so often that
 * a loop could fill the disk. */
bool map_events_count(const struct object *object);

/* `name` is the loader's path for the object, and `soname` may be NULL. `late_maps` is the text of
 * /proc/self/maps if the object was loaded before recording started, and otherwise NULL. */
void map_events_queue_map(const struct object *object, const char *name, const char *soname,
                          const struct buffer *late_maps);

void map_events_queue_unmap(const struct object *object);

#endif
