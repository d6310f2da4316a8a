#include "output/tool_errors.h"

#include "base/arena.h"
#include "base/text.h"
#include "output/line_kinds.h"

static const char TOOLS[] =
    "cc c++ gcc g++ cc1 cc1plus clang clang++ gfortran rustc as ld lld mold "
    "collect2 nvcc cicc cudafe++ ptxas fatbinary nvlink nvc nvc++ "
    "make gmake ninja cmake";

/* Handles a target's prefix and a version's suffix, as in x86_64-linux-gnu-gcc-12 and ld.bfd. */
bool is_build_tool(const char *program)
{
    LIST(const char) words = split(program ? path_basename(program) : NULL, "-");
    const char *name = list_last(&words);
    if (leading_number(name) >= 0)
        name = list_at(&words, words.count - 2);
    if (starts_with(name, "ld."))
        name = "ld";
    return is_one_of(name, TOOLS);
}

bool is_tool_error(const char *line)
{
    static const char *const marks[] = {
        "error: ",        "error #", "error   : ",  "fatal   : ",    "undefined reference to ",
        ": cannot find ", ": *** ",  "CMake Error", "build stopped", "error[E",
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (contains(line, marks[i]))
            /* A compiler quotes source behind a margin, and the source may hold any of these. */
            return !has_form(line, " *[0-9] | *");
    return false;
}
