#include "base/requirements.h"

#include <string.h>

#include "base/text.h"

static const char OPERATOR_CHARACTERS[] = "<>=!~";

static const char *leading_numbers(const char *version)
{
    size_t length = version ? strspn(version, "0123456789.") : 0;
    while (length && version[length - 1] == '.')
        length--;
    return text_slice(or_else(version, ""), length);
}

int compare_versions(const char *a, const char *b, int parts)
{
    a = leading_numbers(a);
    b = leading_numbers(b);
    for (int i = 0; i < parts; i++) {
        int first = version_part(a, i);
        int second = version_part(b, i);
        if (first != second && (first > 0 || second > 0))
            return first < second ? -1 : 1;
    }
    return 0;
}

const char *requirement_name(const char *requirement)
{
    return text_slice(requirement, strcspn(requirement, OPERATOR_CHARACTERS));
}

static LIST(const char) clauses_of(const char *requirement)
{
    return split(requirement + strcspn(requirement, OPERATOR_CHARACTERS), ",");
}

static const char *bound_of(const char *clause)
{
    return leading_numbers(clause + strspn(clause, OPERATOR_CHARACTERS));
}

const char *requirement_min_version(const char *requirement)
{
    LIST(const char) clauses = clauses_of(requirement);
    EACH (const char, clause, clauses)
        if (*clause && strchr(">=~", *clause) && *bound_of(clause))
            return bound_of(clause);
    return NULL;
}

static bool clause_allows(const char *clause, const char *version)
{
    const char *bound = bound_of(clause);
    int parts = (int)split(bound, ".").count;
    int order = compare_versions(version, bound, ends_with(clause, "*") ? parts : ALL_PARTS);
    if (starts_with(clause, "~="))
        return order >= 0 && compare_versions(version, bound, parts - 1) == 0;
    if (starts_with(clause, "!="))
        return order != 0;
    if (order == 0)
        return contains(clause, "=");
    return *clause == (order < 0 ? '<' : '>');
}

bool requirement_allows(const char *requirement, const char *version)
{
    LIST(const char) clauses = clauses_of(requirement);
    EACH (const char, clause, clauses)
        if (*bound_of(clause) && !clause_allows(clause, version))
            return false;
    return true;
}
