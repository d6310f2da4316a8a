#include "output/exception.h"

#include <ctype.h>
#include <string.h>

#include "base/arena.h"
#include "nvidia/frameworks.h"
#include "output/line_kinds.h"

enum { MAX_TYPE_LENGTH = 160 };

static bool is_named_like_an_exception(const char *type)
{
    static const char *const endings[] = {"Error",   "Exception", "Interrupt", "Exit",
                                          "Warning", "Group",     "Iteration", "Error)"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(type, endings[i]))
            return !equal(type, "Error") && !equal(type, "Warning");
    return false;
}

bool read_exception_line(struct exception *exception, const char *text, bool has_traceback)
{
    size_t length = 0;
    /* A type can be "f.<locals>.Error", or Ray's "RayTaskError(ValueError)". */
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.<>()", text[length])))
        length++;
    const char *rest = text + length;
    if (!(isalpha((unsigned char)*text) || *text == '_') || length > MAX_TYPE_LENGTH ||
        (*rest && !equal(rest, ":") && !starts_with(rest, ": ")))
        return false;
    const char *type = text_slice(text, length);
    if (ends_with(type, ".") || (!has_traceback && !is_named_like_an_exception(type)))
        return false;
    exception->type = type;
    list_add(&exception->message, *rest ? unindented(rest + 1) : rest);
    return true;
}

static const char *first_component(const char *path)
{
    return text_slice(path, strcspn(path, "/."));
}

/* A framework can be anywhere on PYTHONPATH. */
static const char *framework_in(const char *path)
{
    for (const struct framework *row = NULL; (row = next_framework(row));)
        if (row->module && contains(path, format("/%s/", row->module)))
            return row->module;
    return NULL;
}

bool is_at_raise_statement(const struct frame *frame)
{
    /* rich and IPython put a line number first. */
    const char *code = list_at(&frame->source, 0);
    code = code ? code + strspn(code, " \t0123456789│|") : NULL;
    return starts_with(code, "raise ") || contains(code, ": raise ");
}

struct origin origin_of(const struct frame *frame)
{
    const char *path = frame->path;
    const char *inside = NULL;
    for (const char *mark = path; (mark = strstr(mark, "-packages/")); mark++)
        if (mark - path >= 4 && (starts_with(mark - 4, "site") || starts_with(mark - 4, "dist")))
            inside = mark + strlen("-packages/");
    if (inside) {
        const char *egg = strstr(inside, ".egg/");
        return (struct origin){"package", first_component(egg ? egg + strlen(".egg/") : inside)};
    }
    /* Cython records a path relative to the package's source tree. */
    if (has_form(path, "[!/.]*/*.p[xy][xid]"))
        return (struct origin){"package",
                               first_component(starts_with(path, "src/") ? path + 4 : path)};
    bool is_stdlib = starts_with(path, "<frozen ") || contains(path, "lib/python3.") ||
                     contains(path, "lib64/python3.");
    const char *framework = is_stdlib ? NULL : framework_in(path);
    return (struct origin){is_stdlib ? "stdlib" : framework ? "package" : "user", framework};
}
