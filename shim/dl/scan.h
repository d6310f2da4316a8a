/* Tracks the objects that the loader has mapped. A scan records each change, updates the object
 * table and patches new providers of watched functions. */
#ifndef CUDAWHY_SHIM_DL_SCAN_H
#define CUDAWHY_SHIM_DL_SCAN_H

#include <stdbool.h>

/* The mappings of a library that is loaded over and over go unrecorded. But a dlopen that is
 * recorded needs the true state around it. While this is set, this thread's scans record every new
 * mapping, and scan_objects_under_loader_lock also records those that were left out. */
void scan_set_records_all(bool records_all);
bool scan_has_unrecorded_objects(void);

/* Call this only where no other thread can be in the middle of a load: at start-up, or inside
 * dlopen. */
void scan_objects(void);

/* The scan for all other places. It waits for the loader's lock, and erases a pending dlerror. */
void scan_objects_under_loader_lock(void);

/* For a forked child: treats the loader's current list as scanned. A scan could deadlock, since a
 * thread that no longer exists may hold dl_iterate_phdr's lock. */
void scan_mark_up_to_date(void);

#endif
