#include "python/origins.h"

#include "rt/nolibc.h"

/* What follows these folders, which end in a slash; NULL if the path does not go through them. */
static const char *below(const char *path, const char *folders)
{
    for (const char *at = path; *at; at++)
        if ((at == path || at[-1] == '/') && text_after(at, folders))
            return text_after(at, folders);
    return NULL;
}

static const char *below_standard_library(const char *path, unsigned minor_version)
{
    static const char forms[][2][16] = {
        {"lib/python3.", "/"},
        {"lib64/python3.", "/"},
        {"lib/python3", ".zip/"},
        {"lib64/python3", ".zip/"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char folders[32];
        struct buffer buffer = BUFFER_OVER(folders);
        buffer_add(&buffer, forms[i][0]);
        buffer_add_number(&buffer, minor_version);
        buffer_add(&buffer, forms[i][1]);
        const char *rest = below(path, folders);
        if (rest)
            return rest;
    }
    return NULL;
}

static enum python_origin origin_without_file(const char *name)
{
    /* A subinterpreter's script, the prompts, the cells of IPython and Databricks, and what
     * IPython times. */
    static const char typed[][16] = {"<script",        "<stdin",    "<console", "<python-input",
                                     "<ipython-input", "<command-", "<timed ",  "<magic-timeit"};
    if (text_equal(name, "<string>"))
        return ORIGIN_STRING;
    if (text_after(name, "<frozen importlib._bootstrap") || text_equal(name, "<frozen zipimport>"))
        return ORIGIN_IMPORTLIB;
    if (text_after(name, "<frozen "))
        return ORIGIN_STANDARD;
    for (size_t i = 0; i < COUNT_OF(typed); i++)
        if (text_after(name, typed[i]))
            return ORIGIN_USER;
    return ORIGIN_GENERATED;
}

static bool is_console_script(const char *path)
{
    const char *name = text_file_name(path);
    return name - path >= 5 && text_after(name - 5, "/bin/") && !text_contains(name, ".py");
}

enum python_origin python_origin_of(const char *path, unsigned minor_version)
{
    if (*path == '<')
        return origin_without_file(path);
    if (below(path, "site-packages/") || below(path, "dist-packages/"))
        return ORIGIN_PACKAGE;
    const char *module = below_standard_library(path, minor_version);
    if (module)
        return text_equal(module, "importlib/__init__.py") ? ORIGIN_IMPORTLIB : ORIGIN_STANDARD;
    return is_console_script(path) ? ORIGIN_CONSOLE_SCRIPT : ORIGIN_USER;
}
