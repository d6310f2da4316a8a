#include "output/chains.h"

#include <string.h>

#include "base/arena.h"
#include "output/line_kinds.h"
#include "output/message_end.h"
#include "output/tracebacks.h"

#define GCC_TERMINATE "terminate called after throwing an instance of '"
#define LLVM_TERMINATE "uncaught exception of type "
#define WHAT "what():"

enum { MAX_CAPTION_LINES = 3, MAX_LINES_TO_A_LINK = 20, MAX_WRAPPERS = 64 };

/* What is printed just above a traceback, and what that says of it. */
static const struct {
    const char *pattern;
    enum chain_role role;
} captions[] = {
    {"*Exception ignored *", CHAIN_IGNORED},
    {"Error in atexit._run_exitfuncs:", CHAIN_IGNORED},
    {"Error in sys.excepthook:", CHAIN_IGNORED},
    {"--- Logging error ---", CHAIN_IGNORED},
    {"*Exception in thread *:", CHAIN_OF_THREAD},
    {"future: <*", CHAIN_OF_THREAD}, /* asyncio */
    {"Process *:", CHAIN_TOP_LEVEL}, /* multiprocessing */
    {"Original exception was:", CHAIN_TOP_LEVEL},
};

struct parser {
    LIST(struct line) lines;
    LIST(struct chain) chains;
    struct exception *latest;
    bool is_cut;
    size_t end; /* the index after the last chain's last line */
    /* The last chain's last exceptions, whose messages or groups hold what is being read. */
    size_t wrappers;
    bool is_linked; /* the next exception continues the last chain */
    bool is_root_lost;
    bool is_from_a_pool; /* the next exception is a worker's, raised again */
};

bool is_chain_link(const char *body)
{
    return starts_with(unindented(body), "During handling of the above exception, another") ||
           starts_with(unindented(body), "The above exception was the direct cause of");
}

static bool is_group_rule(const char *body)
{
    return indent_of(body) && has_form(unindented(body), "+-*--------*");
}

static bool is_unittest_rule(const char *body, char stroke)
{
    enum { WIDTH = 70 };
    return body && strspn(body, (char[]){stroke, 0}) == WIDTH && !body[WIDTH];
}

/* multiprocessing and concurrent.futures put a worker's traceback between such lines. */
static bool is_quotes(const char *body)
{
    return is_one_of(body, "\"\"\" '''");
}

static bool is_terminate(const char *body)
{
    return contains(body, GCC_TERMINATE) ||
           (contains(body, "terminating ") && contains(body, LLVM_TERMINATE));
}

static const enum chain_role *role_of_caption(const char *body)
{
    for (size_t i = 0; i < COUNT_OF(captions); i++)
        if (has_form(body, captions[i].pattern))
            return &captions[i].role;
    return NULL;
}

static size_t next_structure(LIST(struct line) lines, size_t index)
{
    for (const char *body; (body = body_at(lines, index)); index++) {
        const char *next = or_else(body_at(lines, index + 1), "");
        if (has_traceback_heading(body) || is_frame_line(body) || is_chain_link(body) ||
            is_group_rule(body) || is_quotes(body) || is_terminate(body) ||
            is_unittest_rule(body, '=') || is_unittest_rule(body, '-') ||
            (has_traceback_heading(next) && (role_of_caption(body) || starts_with(body, "-----"))))
            break;
    }
    return index;
}

static size_t previous_nonblank(LIST(struct line) lines, size_t index)
{
    while (index && !*body_at(lines, index - 1))
        index--;
    return index - 1;
}

/* unittest prints a rule of "=", the test's name and description, and a rule of "-". */
static bool is_under_unittest_caption(LIST(struct line) lines, size_t index)
{
    for (size_t up = 2; is_unittest_rule(body_at(lines, index - 1), '-') && up <= MAX_CAPTION_LINES;
         up++)
        if (starts_with(body_at(lines, index - up), "ERROR: ") ||
            starts_with(body_at(lines, index - up), "FAIL: "))
            return true;
    return false;
}

static bool starts_at_top_level(const struct exception *exception)
{
    const struct frame *top = list_at(&exception->frames, 0);
    return !top || !top->function || is_one_of(top->function, "<module> _run_module_as_main");
}

static enum chain_role role_at(const struct parser *parser, size_t index)
{
    const enum chain_role *role = role_of_caption(body_at(parser->lines, index - 1));
    if (role)
        return *role;
    return is_under_unittest_caption(parser->lines, index) ? CHAIN_OF_TEST : CHAIN_LOGGED;
}

/* Whether the traceback at `index` is part of the last exception's message. */
static bool is_quoted_by_last(const struct parser *parser, size_t index)
{
    const struct chain *chain = list_last(&parser->chains);
    if (!chain || chain->role == CHAIN_TERMINATE || parser->wrappers >= MAX_WRAPPERS ||
        parser->wrappers >= chain->exceptions.count)
        return false;
    const char *body = body_at(parser->lines, index);
    size_t above = previous_nonblank(parser->lines, index);
    const struct exception *last = parser->latest;
    const char *intro = body_at(parser->lines, above);
    if (index + 1 == parser->end)
        return true; /* the heading ends the exception's own line */
    if (above + 1 != parser->end && !(is_quotes(intro) && above == parser->end))
        return false;
    return contains(body, "Original Traceback") ||    /* PyTorch's DataLoader and DataParallel */
           contains(body, "traceback : Traceback") || /* torchrun */
           ends_with(intro, "terminated with the following error:") || /* torch's spawn */
           is_frame_line(body) ||                                      /* Ray, TensorFlow */
           is_quotes(intro) ||
           (last->lines.count == 1 && ends_with(intro, ":") && *(char *)last->message.items[0]);
}

static void insert_before_last(LIST(struct exception) *list, size_t count, void *item)
{
    list_add(list, item);
    void **place = list->items + list->count - 1 - count;
    memmove(place + 1, place, count * sizeof *place);
    *place = item;
}

static size_t number_at(const struct parser *parser, size_t index)
{
    return ((const struct line *)parser->lines.items[index])->number;
}

/* Reads the latest exception's message from after `index`. Returns its last line. */
static size_t continue_message(struct parser *parser, size_t index)
{
    struct chain *chain = list_last(&parser->chains);
    bool is_logged = chain->role == CHAIN_LOGGED || chain->role == CHAIN_IGNORED;
    size_t last = read_rest_of_message(parser->latest, parser->lines, index,
                                       next_structure(parser->lines, index + 1),
                                       parser->wrappers ? IN_MESSAGE
                                       : is_logged      ? IN_LOG
                                                        : AT_END);
    chain->last_line = number_at(parser, last);
    parser->end = last + 1;
    return last;
}

/* Adds an exception that starts at `start` and is named at `named`. Returns its last line. */
static size_t add_exception(struct parser *parser, struct exception *exception, size_t start,
                            size_t named, enum chain_role role)
{
    if (!parser->is_linked || !parser->chains.count) {
        bool has_caption = role_of_caption(body_at(parser->lines, start - 1));
        list_add(&parser->chains, NEW(struct chain, .role = role,
                                      .first_line = number_at(parser, start - has_caption)));
        parser->wrappers = 0;
    }
    struct chain *chain = list_last(&parser->chains);
    exception->is_incomplete = parser->is_root_lost;
    exception->is_wrapper = parser->is_from_a_pool && chain->exceptions.count;
    /* Only the outermost exception of a chain shows how far it got. */
    if (chain->role == CHAIN_LOGGED && !parser->wrappers &&
        (starts_at_top_level(exception) || is_frame_line(body_at(parser->lines, start))))
        chain->role = CHAIN_TOP_LEVEL;
    insert_before_last(&chain->exceptions, parser->wrappers, exception);
    parser->is_linked = parser->is_root_lost = parser->is_from_a_pool = false;
    parser->latest = exception;
    return continue_message(parser, named);
}

static size_t on_traceback(struct parser *parser, size_t start)
{
    size_t named = start;
    struct exception *exception = read_traceback(parser->lines, &named);
    bool lacks_heading = is_frame_line(body_at(parser->lines, start));
    /* TensorFlow and torch.compile put the user's frames in the middle of a message. */
    if (!exception && lacks_heading && parser->latest &&
        previous_nonblank(parser->lines, start) + 1 == parser->end)
        return continue_message(parser, named);
    if (!exception)
        return named;
    if (!parser->is_linked && is_quoted_by_last(parser, start)) {
        parser->is_linked = true;
        parser->latest->is_wrapper = true;
        parser->wrappers++;
    }
    parser->is_root_lost |= parser->is_cut && !parser->chains.count && lacks_heading;
    size_t last = add_exception(parser, exception, start, named, role_at(parser, start));
    return last == named && has_traceback_heading(body_at(parser->lines, named)) ? named - 1 : last;
}

/* An exception that was never raised, such as the X of `raise Y from X()`, has no traceback. */
static struct exception *bare_exception_at(const struct parser *parser, size_t index)
{
    struct exception *exception = NEW(struct exception, 0);
    list_add(&exception->lines, parser->lines.items[index]);
    return read_exception_line(exception, unindented(body_at(parser->lines, index)), false)
               ? exception
               : NULL;
}

static void on_link(struct parser *parser, size_t index)
{
    size_t above = previous_nonblank(parser->lines, index);
    /* A quoted traceback ends with a newline of its own, or with quotes. */
    if (index - above > 2 || is_quotes(body_at(parser->lines, above)) ||
        is_group_rule(or_else(body_at(parser->lines, above), "")))
        parser->wrappers = 0;
    for (size_t i = index; i-- > parser->end && index - i <= MAX_LINES_TO_A_LINK;) {
        struct exception *root = bare_exception_at(parser, i);
        if (root) {
            add_exception(parser, root, i, i, role_at(parser, i));
            struct chain *chain = list_last(&parser->chains);
            chain->role = chain->exceptions.count == 1 ? role_at(parser, i) : chain->role;
            break;
        }
    }
    parser->is_linked = parser->chains.count && index - parser->end <= MAX_LINES_TO_A_LINK;
    parser->is_root_lost = parser->is_cut && !parser->chains.count;
    parser->is_from_a_pool = is_quotes(body_at(parser->lines, above));
}

/* Each rule with a number introduces a member of the group, which counts as one of its causes. */
static void on_group_rule(struct parser *parser, size_t index)
{
    struct chain *chain = list_last(&parser->chains);
    if (!chain || index - parser->end > MAX_LINES_TO_A_LINK)
        return;
    const char *rule = unindented(body_at(parser->lines, index));
    if (starts_with(rule, "+-+") && parser->wrappers < chain->exceptions.count) {
        parser->latest->is_wrapper = true;
        parser->wrappers++;
    }
    parser->is_linked = strpbrk(rule, "0123456789");
    chain->last_line = number_at(parser, index);
    parser->end = index + 1;
}

static size_t on_terminate(struct parser *parser, size_t start)
{
    const char *body = body_at(parser->lines, start);
    const char *type = contains(body, GCC_TERMINATE)
                           ? strstr(body, GCC_TERMINATE) + strlen(GCC_TERMINATE)
                           : strstr(body, LLVM_TERMINATE) + strlen(LLVM_TERMINATE);
    const char *end = or_else(strchr(type, '\''), or_else(strstr(type, ": "), strchr(type, '\0')));
    const char *what = *end == ':' ? end + 1 : "";
    size_t named = start;
    for (size_t i = start; !*what && i <= start + MAX_CAPTION_LINES; i++)
        if (contains(body_at(parser->lines, i), WHAT)) {
            what = strstr(body_at(parser->lines, i), WHAT) + strlen(WHAT);
            named = i;
        }
    struct exception *exception =
        NEW(struct exception, .type = text_slice(type, (size_t)(end - type)));
    list_add(&exception->message, unindented(what));
    list_add(&exception->lines, parser->lines.items[named]);
    parser->is_linked = false;
    return add_exception(parser, exception, start, named, CHAIN_TERMINATE);
}

LIST(struct chain) read_chains(LIST(struct line) lines, bool is_cut)
{
    struct parser parser = {.lines = lines, .is_cut = is_cut};
    for (size_t i = 0; i < lines.count; i++) {
        const char *body = body_at(lines, i);
        struct exception *bare = NULL;
        if (has_traceback_heading(body) || is_frame_line(body))
            i = on_traceback(&parser, i);
        else if (is_chain_link(body))
            on_link(&parser, i);
        else if (is_group_rule(body))
            on_group_rule(&parser, i);
        else if (is_terminate(body))
            i = on_terminate(&parser, i);
        else if (parser.is_linked && (bare = bare_exception_at(&parser, i)))
            i = add_exception(&parser, bare, i, i, CHAIN_LOGGED);
        else if (*body && !is_quotes(body) && i - parser.end > MAX_LINES_TO_A_LINK)
            parser.is_linked = false;
    }
    return parser.chains;
}
