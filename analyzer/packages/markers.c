#include "packages/markers.h"

#include <string.h>

#include "base/text.h"
#include "packages/requirements.h"
#include "this_cpu.h"

enum { MAX_NESTING = 32 };

struct parser {
    const char *at;
    struct marker_environment setting;
    int depth;
    bool is_malformed;
};

struct operand {
    const char *variable; /* NULL for a quoted string */
    const char *value;    /* NULL if it is not known */
};

static bool accept_token(struct parser *parser, const char *token)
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

static const char *value_of(const char *variable, struct marker_environment setting)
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

static struct operand parse_operand(struct parser *parser)
{
    bool is_quoted = accept_token(parser, "\"") || accept_token(parser, "'");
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

static const char *parse_operator(struct parser *parser)
{
    static const char *const operators[] = {"===", "==", "!=", "<=", ">=", "~=", "<", ">", "in"};
    if (accept_token(parser, "not") && accept_token(parser, "in"))
        return "not in";
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (accept_token(parser, operators[i]))
            return operators[i];
    parser->is_malformed = true;
    return "";
}

static bool order_satisfies(int order, const char *op)
{
    if (equal(op, "!="))
        return order != 0;
    return order == 0 ? contains(op, "=") : *op == (order < 0 ? '<' : '>');
}

/* Only the first two parts of Python's version are known. */
static bool python_satisfies(const char *left, const char *op, const char *right)
{
    int order = version_part(left, 0) - version_part(right, 0);
    if (equal(op, "~=") && (order || version_part(right, 2) < 0))
        return !order && version_part(left, 1) >= version_part(right, 1);
    if (!order && version_part(left, 1) >= 0 && version_part(right, 1) >= 0)
        order = version_part(left, 1) - version_part(right, 1);
    bool depends_on_patch = !order && (version_part(left, 2) > 0 || version_part(right, 2) > 0);
    return depends_on_patch || order_satisfies(order, op);
}

static bool parse_comparison(struct parser *parser)
{
    struct operand left = parse_operand(parser);
    const char *op = parse_operator(parser);
    struct operand right = parse_operand(parser);
    const char *variable = or_else(left.variable, right.variable);
    if (!left.value || !right.value)
        return true;
    if (ends_with(op, "in"))
        return contains(right.value, left.value) == equal(op, "in");
    if (is_python_version(variable))
        return python_satisfies(left.value, op, right.value);
    if (equal(variable, "extra"))
        return order_satisfies(strcmp(wheel_name(left.value), wheel_name(right.value)), op);
    return order_satisfies(strcmp(left.value, right.value), op);
}

// NOLINTNEXTLINE(misc-no-recursion): brackets nest, to a bounded depth.
static bool parse_expression(struct parser *parser)
{
    bool any_holds = false;
    parser->is_malformed |= ++parser->depth > MAX_NESTING;
    do {
        bool all_hold = true;
        do {
            bool is_bracketed = accept_token(parser, "(");
            all_hold &= is_bracketed ? parse_expression(parser) : parse_comparison(parser);
            if (is_bracketed && !accept_token(parser, ")"))
                parser->is_malformed = true;
        } while (accept_token(parser, "and"));
        any_holds |= all_hold;
    } while (accept_token(parser, "or"));
    parser->depth--;
    return any_holds;
}

bool marker_holds(const char *marker, struct marker_environment setting)
{
    if (!marker)
        return true;
    struct parser parser = {.at = marker, .setting = setting};
    bool holds = parse_expression(&parser);
    return holds || parser.is_malformed || *parser.at;
}
