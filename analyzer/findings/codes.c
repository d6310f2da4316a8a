#include "findings/codes.h"

static const struct {
    const char *name;
    enum blame blames;
    int depth;
    unsigned flags;
} codes[] = {
#define CODE(id, name, blames, depth, flags) [CODE_##id] = {name, blames, depth, flags},
#include "findings/codes.def"
#undef CODE
};

const char *code_name(enum finding_code code)
{
    return codes[code].name;
}

enum blame code_blames(enum finding_code code)
{
    return codes[code].blames;
}

int code_depth(enum finding_code code)
{
    return codes[code].depth;
}

bool code_has_flag(enum finding_code code, enum code_flag flag)
{
    return codes[code].flags & flag;
}

LIST(const char) code_names(void)
{
    LIST(const char) names = {0};
    for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++)
        list_add(&names, code_name(code));
    return names;
}
