/* The terms of `check --require`, as in "cuda>=12.1,vram>=8G,torch". */
#ifndef CUDAWHY_MODEL_REQUIRE_PARSE_H
#define CUDAWHY_MODEL_REQUIRE_PARSE_H

#include <stdint.h>

#include "base/list.h"
#include "nvidia/subjects.h"

struct term {
    const char *text;
    const struct subject *subject;
    const char *sign, *bound; /* both NULL if it only has to work */
    int64_t bytes;            /* the bound, for memory */
};

/* Returns NULL and sets *error if the text is not a valid term. */
const struct term *parse_term(const char *text, const char **error);
/* Skips invalid terms. */
LIST(const struct term) parse_terms(LIST(const char) texts);

/* Only as many parts are compared as the bound has, so 12.9 is `<=12`. */
bool term_allows_version(const struct term *term, const char *version);
bool term_allows_bytes(const struct term *term, int64_t bytes);

/* Whether any term is about the library or framework with this title. */
bool terms_name(LIST(const char) texts, const char *title);
/* Whether those terms allow at least one release of this major. */
bool terms_allow_major(LIST(const char) texts, const char *title, int major);

#endif
