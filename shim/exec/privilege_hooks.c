#include "exec/privilege_hooks.h"

#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "output/descriptors.h"
#include "record/process_state.h"
#include "record/stream.h"
#include "rt/next_symbol.h"

static void record_privilege_change(void)
{
    if (!process_is_recording())
        return;
    struct event event;
    event_begin(&event, "confine");
    /* A child made by a raw clone, as sandboxes are, has no file but its parent's. */
    if (!process_owns_event_file())
        event_number(&event, "pid", SYS(getpid));
    event_write_marker(&event);
}

static void record_if_user_changes(uid_t user)
{
    if (user != (uid_t)-1 && user != (uid_t)SYS(geteuid))
        record_privilege_change();
}

void *before_setuid(uid_t user)
{
    record_if_user_changes(user);
    return NEXT(setuid);
}

void *before_seteuid(uid_t user)
{
    record_if_user_changes(user);
    return NEXT(seteuid);
}

void *before_setreuid(uid_t real_user, uid_t effective_user)
{
    (void)real_user;
    record_if_user_changes(effective_user);
    return NEXT(setreuid);
}

void *before_setresuid(uid_t real_user, uid_t effective_user)
{
    (void)real_user;
    record_if_user_changes(effective_user);
    return NEXT(setresuid);
}

void *before_chroot(void)
{
    record_privilege_change();
    return NEXT(chroot);
}

void *before_setfsuid(uid_t user)
{
    record_if_user_changes(user);
    return NEXT(setfsuid);
}

void *before_mount(void)
{
    record_privilege_change();
    return NEXT(mount);
}

void *before_setns(void)
{
    record_privilege_change();
    return NEXT(setns);
}

/* A filter is often installed by a raw system call, but PR_SET_NO_NEW_PRIVS comes before that. */
void *before_prctl(int option)
{
    if (option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS)
        descriptors_enter_sandbox();
    return NEXT(prctl);
}
