#include "launch/preload.h"

#include <stdlib.h>

#include "base/text.h"
#include "events.h"
#include "store/embedded_files.h"

const char *preload_shim(const char *events_dir, bool uses_asan)
{
    const char *error = NULL;
    const char *shim = find_shim(&error);
    if (!shim)
        return error;

    /* The user's own preloads keep their places; some insist on being first. */
    struct list entries = {0};
    struct list theirs = split(getenv("LD_PRELOAD"), " :");
    EACH (const char, other, theirs)
        if (*other && !equal(path_basename(other), SHIM_NAME))
            list_add(&entries, other);
    list_add(&entries, shim);
    setenv("LD_PRELOAD", join(entries, ":"), 1);
    setenv(EVENTS_FOLDER_VARIABLE, events_dir, 1);
    /* The shim offers this as a default, but a program's own defaults replace the shim's. */
    if (uses_asan)
        setenv("ASAN_OPTIONS",
               format("verify_asan_link_order=0:%s", or_else(getenv("ASAN_OPTIONS"), "")), 1);
    return NULL;
}
