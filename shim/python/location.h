/* Records which line of Python led to an event. */
#ifndef CUDAWHY_SHIM_PYTHON_LOCATION_H
#define CUDAWHY_SHIM_PYTHON_LOCATION_H

/* Writes a "place" event for the calling thread, if it has Python frames. Call it just before
 * writing the event that it belongs to. Needs no GIL, and is safe in signal handlers. */
void python_record_place(void);

#endif
