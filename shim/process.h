/* The life of the process: its start, forks and end. */
#ifndef CUDAWHY_SHIM_PROCESS_H
#define CUDAWHY_SHIM_PROCESS_H

#include <stdbool.h>

bool process_is_recording(void);

/* LD_LIBRARY_PATH if the program has changed it, which the loader never notices; else NULL. */
const char *process_changed_library_path(void);

#endif
