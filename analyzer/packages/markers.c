#include "packages/markers.h"

#include <string.h>

#include "base/text.h"
#include "packages/requirements.h"
#include "this_cpu.h"

enum { DEEPEST_NESTING = 32 };

struct parser {
    const char *at;
    struct marker_setting setting;
    int depth;
    bool is_malformed;
};

struct operand {
    const char *variable; /* NULL for a quoted string */
    const char *value;    /* NULL if it is not known */
};

static bool take(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " \t");
    bool is_next = !parser->is_malformed && starts_with(parser->at, token);
    parser->at += is_next ? strlen(token) : 0;
    return is_next;
}

static bool is_python_version(const char *variable)
{
    return is_one_of(variable, "python_version python_full_version");
}

static const char *value_of(const char *variable, struct marker_setting setting)
{
    if (is_python_version(variable))
        return setting.python;
    return equal(variable, "extra")              ? setting.extra
           : equal(variable, "sys_platform")     ? "linux"
           : equal(variable, "platform_system")  ? "Linux"
           : equal(variable, "platform_machine") ? CPU_NAME
           : equal(variable, "os_name")          ? "posix"
                                                 : NULL;
}

static struct operand take_operand(struct parser *parser)
{
    bool is_quoted = take(parser, "\"") || take(parser, "'");
    const char *start = parser->at;
    const char *end = is_quoted ? strchr(start, start[-1])
                                : start + strspn(start, "abcdefghijklmnopqrstuvwxyz_.");
    if (!end || (!is_quoted && end == start)) {
        parser->is_malformed = true;
        return (struct operand){0};
    }
    parser->at = end + is_quoted;
    const char *text = text_slice(start, (size_t)(end - start));
    return is_quoted ? (struct operand){NULL, text}
                     : (struct operand){text, value_of(text, parser->setting)};
}

static const char *take_relation(struct parser *parser)
{
    static const char *const relations[] = {"===", "==", "!=", "<=", ">=", "~=", "<", ">", "in"};
    if (take(parser, "not") && take(parser, "in"))
        return "not in";
    for (size_t i = 0; i < sizeof relations / sizeof *relations; i++)
        if (take(parser, relations[i]))
            return relations[i];
    parser->is_malformed = true;
    return "";
}

static bool order_satisfies(int order, const char *relation)
{
    if (equal(relation, "!="))
        return order != 0;
    return order == 0 ? contains(relation, "=") : *relation == (order < 0 ? '<' : '>');
}

/* Only the first two parts of Python's version are known. */
static bool python_satisfies(const char *left, const char *relation, const char *right)
{
    int order = version_part(left, 0) - version_part(right, 0);
    if (equal(relation, "~=") && (order || version_part(right, 2) < 0))
        return !order && version_part(left, 1) >= version_part(right, 1);
    if (!order && version_part(left, 1) >= 0 && version_part(right, 1) >= 0)
        order = version_part(left, 1) - version_part(right, 1);
    bool turns_on_patch = !order && (version_part(left, 2) > 0 || version_part(right, 2) > 0);
    return turns_on_patch || order_satisfies(order, relation);
}

static bool take_comparison(struct parser *parser)
{
    struct operand left = take_operand(parser);
    const char *relation = take_relation(parser);
    struct operand right = take_operand(parser);
    const char *variable = or_else(left.variable, right.variable);
    if (!left.value || !right.value)
        return true;
    if (ends_with(relation, "in"))
        return contains(right.value, left.value) == equal(relation, "in");
    if (is_python_version(variable))
        return python_satisfies(left.value, relation, right.value);
    if (equal(variable, "extra"))
        return order_satisfies(strcmp(wheel_name(left.value), wheel_name(right.value)), relation);
    return order_satisfies(strcmp(left.value, right.value), relation);
}

// NOLINTNEXTLINE(misc-no-recursion): brackets nest, to a bounded depth.
static bool take_expression(struct parser *parser)
{
    bool any_holds = false;
    parser->is_malformed |= ++parser->depth > DEEPEST_NESTING;
    do {
        bool all_hold = true;
        do {
            bool is_bracketed = take(parser, "(");
            all_hold &= is_bracketed ? take_expression(parser) : take_comparison(parser);
            if (is_bracketed && !take(parser, ")"))
                parser->is_malformed = true;
        } while (take(parser, "and"));
        any_holds |= all_hold;
    } while (take(parser, "or"));
    parser->depth--;
    return any_holds;
}

bool marker_holds(const char *marker, struct marker_setting setting)
{
    if (!marker)
        return true;
    struct parser parser = {.at = marker, .setting = setting};
    bool holds = take_expression(&parser);
    return holds || parser.is_malformed || *parser.at;
}
