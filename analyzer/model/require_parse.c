#include "model/require_parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/requirements.h"
#include "base/text.h"
#include "nvidia/subjects.h"

static const char SIGNS[] = "<>=!~";
enum { PART_MAX_LEN = 6 };

static const char *all_names(void)
{
    LIST(const struct subject) subjects = all_subjects();
    LIST(const char) names = {0};
    EACH (const struct subject, subject, subjects)
        list_add(&names, subject->name);
    return join(names, ", ");
}

static const char *trimmed(const char *text, size_t length)
{
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    while (length && isspace((unsigned char)*text))
        text++, length--;
    return text_slice(text, length);
}

static bool is_dotted_number(const char *text, size_t max_parts)
{
    LIST(const char) parts = split(text, ".");
    EACH (const char, part, parts)
        if (!*part || part[strspn(part, "0123456789")] || strlen(part) > PART_MAX_LEN)
            return false;
    return parts.count && parts.count <= max_parts;
}

/* This and the next two return NULL, or an error message. G is 10^9 bytes, because a card that is
 * sold as 8 GB has that much usable memory but less than 8 GiB. */
static const char *parse_size(struct term *term)
{
    static const struct {
        const char *names;
        double bytes;
    } units[] = {{"m mb", 1e6}, {"g gb", 1e9}, {"mi mib", 1 << 20}, {"gi gib", 1 << 30}};
    size_t digits = strspn(term->bound, "0123456789.");
    const char *number = text_slice(term->bound, digits);
    char *unit = (char *)trimmed(term->bound + digits, strlen(term->bound + digits));
    for (char *letter = unit; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    for (size_t i = 0; is_dotted_number(number, 2) && i < COUNT_OF(units); i++) {
        if (is_one_of(unit, units[i].names)) {
            term->bytes = (int64_t)(strtod(number, NULL) * units[i].bytes);
            return NULL;
        }
    }
    return "memory takes a number and a unit (M, G, MiB or GiB), as in vram>=4G";
}

static const char *parse_bound(struct term *term)
{
    enum subject_kind kind = term->subject->kind;
    if (kind == SUBJECT_MEMORY)
        return parse_size(term);
    if (kind == SUBJECT_GPU_COUNT)
        return is_dotted_number(term->bound, 1) ? NULL : "it takes a whole number, as in gpus>=2";
    if (kind == SUBJECT_CAPABILITY)
        return is_dotted_number(term->bound, 2) && version_part(term->bound, 1) < 10
                   ? NULL
                   : "a compute capability is written as in cc>=8.6";
    return is_dotted_number(term->bound, 4)
               ? NULL
               : format("'%s' is not a version; use numbers with dots between them", term->bound);
}

static const char *parse_into(struct term *term)
{
    const char *text = term->text;
    size_t name_length = strcspn(text, SIGNS);
    size_t sign_length = strspn(text + name_length, SIGNS);
    const char *name = trimmed(text, name_length);
    const char *rest = text + name_length + sign_length;
    if (!*text)
        return "it is empty";
    if (!(term->subject = subject_named(name)))
        return format("'%s' is not one of %s", name, all_names());
    if (!sign_length)
        return term->subject->title ? NULL
                                    : format("it needs a comparison, as in '%s>=...'; quote it, or "
                                             "the shell treats > as a redirection",
                                             name);
    term->sign = text_slice(text + name_length, sign_length);
    term->bound = trimmed(rest, strlen(rest));
    if (!is_one_of(term->sign, ">= > <= < = == !="))
        return format("'%s' is not one of >=, >, <=, <, == and !=", term->sign);
    return parse_bound(term);
}

const struct term *parse_term(const char *text, const char **error)
{
    struct term *term = NEW(struct term, .text = trimmed(text, strlen(text)));
    *error = parse_into(term);
    return *error ? NULL : term;
}

LIST(const struct term) parse_terms(LIST(const char) texts)
{
    LIST(const struct term) terms = {0};
    const char *error = NULL;
    EACH (const char, text, texts)
        list_add(&terms, parse_term(text, &error));
    return terms;
}

static bool allows_order(const struct term *term, int order)
{
    if (equal(term->sign, "!="))
        return order != 0;
    return order ? *term->sign == (order < 0 ? '<' : '>') : contains(term->sign, "=");
}

bool term_allows_version(const struct term *term, const char *version)
{
    return !term->sign || allows_order(term, compare_versions(version, term->bound,
                                                              (int)split(term->bound, ".").count));
}

bool term_allows_bytes(const struct term *term, int64_t bytes)
{
    return allows_order(term, (bytes > term->bytes) - (bytes < term->bytes));
}

bool terms_name(LIST(const char) texts, const char *title)
{
    LIST(const struct term) terms = parse_terms(texts);
    EACH (const struct term, term, terms)
        if (equal(term->subject->title, title))
            return true;
    return false;
}

bool terms_allow_major(LIST(const char) texts, const char *title, int major)
{
    LIST(const struct term) terms = parse_terms(texts);
    EACH (const struct term, term, terms) {
        bool depends_on_minor = version_part(term->bound, 0) == major && contains(term->bound, ".");
        if (equal(term->subject->title, title) && !depends_on_minor &&
            !term_allows_version(term, format("%d", major)))
            return false;
    }
    return true;
}
