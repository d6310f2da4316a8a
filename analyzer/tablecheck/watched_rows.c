#include "tablecheck/watched_rows.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"
#include "nvidia/statuses.h"
#include "tablecheck/rows.h"

/* A shorter prefix could match one of libc's functions. The shim must not record a dlsym of those:
 * sanitizers make such calls before they can survive a dlerror. */
enum { PREFIX_MIN_LEN = 4 };

static const struct row {
    const char *id;
    const char *headers; /* the text of HEADERS(...); NULL if the library is not watched */
} rows[] = {
#define LIBRARY(id, ...) {#id, NULL},
#define WATCHED_LIBRARY(id, stems, shim, headers, ...) {#id, #headers},
#include "libraries.def"
};

static const char *const generated_from[API_COUNT] = {
#define GENERATED_FROM(id, headers) [API_##id] = (headers),
#include "tablecheck/generated_from.def"
#undef GENERATED_FROM
};

static const struct function {
    const char *name;
    enum api api;
    enum role role;
    int stack_words;
} functions[] = {
#define WATCH(name, api, role, x86_64, aarch64)                                                    \
    {#name, API_##api, ROLE_##role, (x86_64) > (aarch64) ? (x86_64) : (aarch64)},
#include "watched_functions.def"
#undef WATCH
};

/* The compiler accepts a string that fills its array and leaves no room for the NUL. */
static bool names_fit(const struct api_traits *traits)
{
    for (size_t i = 0; i < NAMES_PER_API; i++)
        if (!memchr(traits->symbol_prefixes[i], '\0', sizeof traits->symbol_prefixes[i]) ||
            !memchr(traits->markers[i], '\0', sizeof traits->markers[i]))
            return false;
    return true;
}

static void check_prefixes_and_markers(enum api api)
{
    for (size_t i = 0; i < NAMES_PER_API; i++) {
        const char *prefix = api_traits[api].symbol_prefixes[i];
        const char *marker = api_traits[api].markers[i];
        const char *bracket = strchr(prefix, '[');
        require(!*prefix || (bracket ? bracket > prefix && equal(bracket, "[A-Z]")
                                     : strlen(prefix) >= PREFIX_MIN_LEN),
                "the symbol prefix '%s' needs %d letters, or [A-Z] at its end", prefix,
                PREFIX_MIN_LEN);
        const struct watched *watched = watched_find(marker);
        require(!*marker || (watched && watched->api == api),
                "the marker %s is not one of its watched functions", marker);
    }
}

static void check_functions(enum api api)
{
    const struct api_traits *traits = &api_traits[api];
    int max_words = WATCHED_MAX_STACK_WORDS - (traits->has_lookup ? WATCHED_SPARE_STACK_WORDS : 0);
    const char *without_prefix = NULL;
    unsigned roles = 0;
    for (const struct function *row = functions; row < functions + COUNT_OF(functions); row++) {
        if (row->api != api)
            continue;
        roles |= 1U << row->role;
        if (!symbol_has_api_prefix(row->name + strspn(row->name, "_"), api))
            without_prefix = row->name;
        require(row->stack_words <= max_words, "%s passes more on the stack than the shim can copy",
                row->name);
    }
    require(roles != 0, "HEADERS selects no function");
    require(!without_prefix, "a dlsym of %s would not be recorded: it has none of symbol_prefixes",
            without_prefix);
    require(traits->has_lookup == (roles >> ROLE_LOOKUP & 1),
            "has_lookup in SHIM and lookup in HEADERS go together");
}

static void check_version_functions(enum api api, const char *names)
{
    LIST(const char) list = patterns_in("version", names);
    EACH (const char, name, list) {
        const struct watched *watched = watched_find(name);
        require(watched && watched->api == api && watched->role >= ROLE_QUERY_ARG0 &&
                    watched->role <= ROLE_VALUE,
                "the shim records no version from %s; give it a role in HEADERS", name);
    }
}

static bool has_statuses(enum status_table table)
{
    LIST(const struct status) statuses = named_statuses();
    EACH (const struct status, status, statuses)
        if (status->table == table)
            return true;
    return false;
}

static void check_statuses(enum api api, const struct family *family)
{
    int major = family->renumbered.major;
    const char *words = family->statuses.words;
    require(has_statuses(status_of(api, major, 0).table), "it has no generated statuses");
    LIST(const char) list = patterns_in("statuses.words", words);
    if (require(list.count && is_lower_case(words), "explain needs statuses.words, in lower case"))
        require_unique("first word for explain", list.items[0]);
    if (major || family->old_statuses.words)
        require(major && family->old_statuses.words && family->old_statuses.title &&
                    has_statuses(status_of(api, 0, 0).table),
                "renumbered, old_statuses and old_status_sets go together");
    int retried = api_traits[api].retried_status;
    require(!retried || status_is_survivable(status_of(api, major, retried)),
            "status_is_survivable() must know retried_status, for the rules to use it");
}

static void check_watched(enum api api, const struct family *family, const char *headers)
{
    if (!require(
            equal(headers, generated_from[api]),
            "its functions and statuses were not generated from this HEADERS; run `make tables`"))
        return;
    if (!require(names_fit(&api_traits[api]), "a symbol prefix or marker is too long for the shim"))
        return;
    check_prefixes_and_markers(api);
    check_functions(api);
    check_version_functions(api, family->version.functions);
    check_version_functions(api, family->version.major_minor_functions);
    check_statuses(api, family);
}

static void check_unwatched(const struct family *family)
{
    require(!family->statuses.words && !family->statuses.title && !family->old_statuses.words &&
                !family->renumbered.major && !family->version.functions &&
                !family->version.major_minor_functions && !family->only_monitors &&
                !family->has_readable_kernels,
            "it has fields about calls or statuses, which need a WATCHED_LIBRARY row");
}

void check_watched_libraries(void)
{
    const struct row *row = rows;
    enum api api = 0;
    for (const struct family *family = NULL; (family = next_family(family)); row++) {
        begin_row("include/libraries.def", row->id);
        if (row->headers)
            check_watched(api++, family, row->headers);
        else
            check_unwatched(family);
    }
}
