#include "trace/event_types.h"

#include "base/arena.h"
#include "base/text.h"

enum event_type event_type_named(const char *name)
{
#define NAME(id, text) [EVENT_##id] = (text),
    static const char *const names[] = {EVENT_TYPES(NAME)};
#undef NAME
    for (size_t type = EVENT_UNKNOWN + 1; type < COUNT_OF(names); type++)
        if (equal(name, names[type]))
            return (enum event_type)type;
    return EVENT_UNKNOWN;
}
