/* Once the program has ended, nothing that goes wrong in the analysis may change the exit status
 * that the caller sees. A mapped library that is truncated meanwhile raises SIGBUS, for one. */
#ifndef CUDAWHY_LAUNCH_CRASH_GUARD_H
#define CUDAWHY_LAUNCH_CRASH_GUARD_H

/* From now on a crash, or running out of memory, ends this process as the program ended. */
void crash_guard_install(int wait_status, const char *events_dir);

/* For --fail-on, which must not pass a run that it could not judge. */
void crash_guard_fail_closed(void);

/* Before another program is started, which must inherit the signals as they were. */
void crash_guard_remove(void);

#endif
