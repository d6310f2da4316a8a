/* The life of the process: its start, forks and end. */
#ifndef CUDAWHY_SHIM_PROCESS_H
#define CUDAWHY_SHIM_PROCESS_H

#include <stdbool.h>

bool process_is_recording(void);

#endif
