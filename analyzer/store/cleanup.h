/* Removes old files from the state directory. It never follows a link. */
#ifndef CUDAWHY_STORE_CLEANUP_H
#define CUDAWHY_STORE_CLEANUP_H

void remove_run_dir(const char *run_dir);

/* Removes old traces, events and stack copies, and unpacked files that are no longer used. */
void clean_state_dir(const char *state_dir);

#endif
