#include "analysis/failure.h"

#include "nvidia/statuses.h"

const struct call *matching_call_among(const struct failure *failure, const char *status_names)
{
    if (status_is_named(failure->call->status, status_names))
        return failure->call;
    return failure->inner_call && status_is_named(failure->inner_call->status, status_names)
               ? failure->inner_call
               : NULL;
}
