/* The hooks on calls that change the user, the root directory or the mounts. Afterwards the event
 * file may be unreachable, so that the shim cannot even mark it as incomplete. A "confine" event is
 * therefore written first: if it is the last in the file, later events may have been lost. */
#ifndef CUDAWHY_SHIM_EXEC_PRIVILEGE_HOOKS_H
#define CUDAWHY_SHIM_EXEC_PRIVILEGE_HOOKS_H

#include <sys/types.h>

/* Called from stubs.S, which jumps to the address returned. */
void *before_setuid(uid_t user);
void *before_seteuid(uid_t user);
void *before_setreuid(uid_t real_user, uid_t effective_user);
void *before_setresuid(uid_t real_user, uid_t effective_user);
void *before_chroot(void);
void *before_setfsuid(uid_t user);
void *before_mount(void);
void *before_setns(void);
/* Writes no event. It only readies the recording of output for a seccomp filter. */
void *before_prctl(int option);

#endif
