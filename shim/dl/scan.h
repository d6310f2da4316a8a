/* Keeps up with what the loader has mapped: records each change, and has providers patched. */
#ifndef CUDAWHY_SHIM_DL_SCAN_H
#define CUDAWHY_SHIM_DL_SCAN_H

/* Only where no other thread can be half-way through a load: at start-up or inside dlopen. */
void objects_scan(void);

/* Anywhere else. It waits for the loader's lock, and erases a pending dlerror. */
void objects_scan_under_loader_lock(void);

/* Takes the list as it is for scanned: a thread that is gone may hold the lock that scans need. */
void objects_accept_after_fork(void);

#endif
