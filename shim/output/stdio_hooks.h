/* Sees what stdio writes, which reaches the kernel by a call inside glibc that no export can hook.
 *
 * Hooking fprintf and its kin would mean formatting everything twice, and exporting names such as
 * `error` and `warn`, which libraries use for their own functions and variables. But every stream
 * on a file writes through one entry of a table of functions in glibc. Replacing that entry shows
 * exactly the bytes that are written, after all formatting, buffering and locking. */
#ifndef CUDAWHY_SHIM_OUTPUT_STDIO_HOOKS_H
#define CUDAWHY_SHIM_OUTPUT_STDIO_HOOKS_H

/* Call once, before recording starts. Changes nothing unless the table is as expected. */
void stdio_hooks_install(void);

#endif
