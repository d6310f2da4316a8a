/* Whether events are being recorded, and which process the event file belongs to. */
#ifndef CUDAWHY_SHIM_RECORD_PROCESS_STATE_H
#define CUDAWHY_SHIM_RECORD_PROCESS_STATE_H

#include <stdbool.h>

/* Makes the calling process the owner of the event file: at start-up, and in a forked child. */
void process_state_reset(void);
/* The owner's pid. */
long process_pid(void);

/* Recording starts once the event file has been named, and never stops. */
void process_set_recording(void);
bool process_is_recording(void);

/* Like process_is_recording, but false in a child of vfork or of a raw clone. Such a child runs no
 * fork handlers, so it uses its parent's event file and must not record its own exit there. */
bool process_owns_event_file(void);

/* The "exit" event gives the number of forks, so that the collector can tell when a child has not
 * created its event file yet. */
void process_count_fork(void);
long process_fork_count(void);

#endif
