#include "base/demangle.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* From GCC's libsupc++. Declared here because its header is C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

/* Removes what is inside each (...) and <...>. A framework's names can otherwise be thousands of
 * characters long. */
static void strip_bracket_contents(char *name)
{
    char *out = name;
    int depth = 0;
    for (const char *in = name; *in; in++) {
        size_t kept = starts_with(in, "(anonymous namespace)") ? strlen("(anonymous namespace)")
                      : starts_with(in, "operator")
                          ? strlen("operator") + strspn(in + strlen("operator"), "<>-=")
                          : 0;
        if (kept) {
            if (!depth)
                out = (char *)memmove(out, in, kept) + kept;
            in += kept - 1;
            continue;
        }
        depth -= depth && strchr(")>", *in);
        if (!depth)
            *out++ = *in;
        depth += strchr("(<", *in) != NULL;
    }
    *out = '\0';
}

const char *demangled(const char *symbol)
{
    int status;
    char *name = starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    if (name)
        strip_bracket_contents(name);
    const char *result = format("%s", or_else(name, symbol));
    free(name);
    return result;
}
