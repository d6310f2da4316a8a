/* Records which line of Python led to an event. */
#ifndef CUDAWHY_SHIM_PYTHON_LOCATION_H
#define CUDAWHY_SHIM_PYTHON_LOCATION_H

/* Writes a "place" event if the calling thread has Python frames. Call it just before writing the
 * event that it locates. It does not need the GIL, and is safe in signal handlers. */
void python_record_location(void);

#endif
