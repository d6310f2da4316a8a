/* Passes the shim on to a new program, or keeps it from one that it would disturb. */
#ifndef CUDAWHY_SHIM_EXEC_ENV_PROPAGATION_H
#define CUDAWHY_SHIM_EXEC_ENV_PROPAGATION_H

#include "exec/target.h"
#include "rt/nolibc.h"

enum handover_kind {
    HANDOVER_AS_GIVEN,
    HANDOVER_LEND,     /* the environment lacks the shim or its folder: add them, out of sight */
    HANDOVER_WITHDRAW, /* take both out */
};

struct handover {
    enum handover_kind kind;
    struct target target;
    char *const *given;
    size_t count; /* of its entries */
    size_t size;  /* of the memory that handover_environment needs */
};

/* At start-up. Takes what the parent lent out of `environ`, and returns the lent folder or NULL. */
const char *handover_receive(void);

/* Whether LD_PRELOAD there names the shim. */
bool handover_has_shim(char *const *environment);

/* Neither changes any state, so both are safe in a vfork child. */
struct handover handover_plan(const char *path, char *const *arguments, char *const *environment);
char *const *handover_environment(const struct handover *handover, void *memory);

/* Takes the shim out of `environ` for good, for a child that can be given no other environment. */
void handover_withdraw_from_environ(void);

#endif
