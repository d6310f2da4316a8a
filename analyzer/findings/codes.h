/* The codes of findings, and what is known of each. The registry is codes.def. */
#ifndef CUDAWHY_FINDINGS_CODES_H
#define CUDAWHY_FINDINGS_CODES_H

#include "base/list.h"

enum finding_code {
#define CODE(id, ...) CODE_##id,
#include "findings/codes.def"
#undef CODE
    FINDING_CODE_COUNT
};

enum blame { BLAMES_LIBRARY, BLAMES_HOST };

enum code_flag {
    /* It is about which file was loaded, so `--retry` can test a fix by what a second run loads. */
    OF_THE_LOADER = 1,
    /* It says what is wrong with the installed files, so a package conflict or a shadowed copy
     * would add nothing, and does not replace it. */
    NAMES_THE_INSTALL_FAULT = 2,
    /* Findings with the same advice are one, though they name different libraries and commands. */
    MERGES_BY_FIX_SUMMARY = 4,
    /* The program learns that it has no GPU, and may have been written to do without. */
    LEAVES_NO_GPU = 8,

};

const char *code_name(enum finding_code code);
LIST(const char) code_names(void);
enum blame code_blames(enum finding_code code);
int code_depth(enum finding_code code);
bool code_has_flag(enum finding_code code, enum code_flag flag);

#endif
