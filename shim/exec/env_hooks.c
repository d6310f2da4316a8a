/* The hooks on setenv, unsetenv and putenv. */
#include <stdlib.h>

#include "record/env_changes.h"
#include "rt/environ_guard.h"
#include "rt/next_symbol.h"
#include "rt/nolibc.h"

EXPORTED int setenv(const char *name, const char *value, int overwrite)
{
    record_if_followed(name, value, !overwrite);
    begin_growing();
    int result = NEXT(setenv)(name, value, overwrite);
    end_growing();
    return result;
}

EXPORTED int unsetenv(const char *name)
{
    record_if_followed(name, NULL, false);
    return NEXT(unsetenv)(name);
}

EXPORTED int putenv(char *entry)
{
    env_changes_record_entry(entry);
    begin_growing();
    int result = NEXT(putenv)(entry);
    end_growing();
    return result;
}
