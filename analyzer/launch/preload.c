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

    /* The user's own preloads stay ahead of the shim, since some must be first. */
    LIST(const char) entries = {0};
    LIST(const char) existing = split(getenv("LD_PRELOAD"), " :");
    EACH (const char, other, existing)
        if (*other && !equal(path_basename(other), SHIM_NAME))
            list_add(&entries, other);
    list_add(&entries, shim);
    setenv("LD_PRELOAD", join(entries, ":"), 1);
    setenv(EVENTS_DIR_VARIABLE, events_dir, 1);
    /* The shim sets this in __asan_default_options, but a program may define its own. */
    if (uses_asan)
        setenv("ASAN_OPTIONS",
               format("verify_asan_link_order=0:%s", or_else(getenv("ASAN_OPTIONS"), "")), 1);
    return NULL;
}
