#include "analysis/failed_load.h"

#include "base/arena.h"

const struct load *last_attempt(const struct failed_load *failed)
{
    return list_last(&failed->attempts);
}

struct event_time time_of_failed_load(const struct failed_load *failed)
{
    return failed->symptom ? failed->symptom->when : last_attempt(failed)->when;
}

const struct failed_load *failed_load_for_name(const struct failed_load *failed, const char *name,
                                               const struct requester *requester)
{
    return NEW(struct failed_load, .attempts = failed->attempts, .load = failed->load,
               .wanted = name, .requester = requester);
}
