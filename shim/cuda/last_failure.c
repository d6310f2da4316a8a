#include "cuda/last_failure.h"

#include <stdint.h>

/* Small, because a shim that is loaded by dlopen gets its TLS from the loader's small reserve. */
static _Thread_local struct {
    uint16_t key, status;
} failures[API_COUNT];

void last_failure_set(enum api api, unsigned key, int status)
{
    failures[api].key = (uint16_t)key;
    failures[api].status = (uint16_t)status;
}

void last_failure_forget(enum api api)
{
    last_failure_set(api, 0, 0);
}

unsigned last_failure_key(enum api api)
{
    return failures[api].key;
}

bool last_failure_has_status(enum api api, int status)
{
    return failures[api].key && failures[api].status == status;
}
