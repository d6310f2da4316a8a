/* The line of Python code behind a load or a call. */
#include "model/model.h"

#include <string.h>

#include "base/text.h"

const struct event *python_location_at(const struct process *process, struct event_time when)
{
    struct list calls = calls_with_inherited(process);
    struct list loads = loads_with_inherited(process);
    const struct load *latest = NULL;
    bool is_a_mapping = false;
    EACH (const struct call, call, calls)
        if (call->when.order == when.order)
            return call->place;
    EACH (const struct object, object, process->objects)
        is_a_mapping |= object->mapped.order == when.order;
    EACH (const struct load, load, loads)
        latest = load->when.order <= when.order ? load : latest;
    return latest && (is_a_mapping || latest->when.order == when.order) ? latest->place : NULL;
}

/* "torch/__init__.py", of a file in a package. */
static const char *within_packages(const char *path)
{
    for (const char *mark; (mark = strstr(path, "-packages/"));)
        path = mark + strlen("-packages/");
    return path;
}

const char *module_imported_at(const struct event *place)
{
    if (!place->importing || place->name || !place->imported_path)
        return place->importing ? place->name : NULL;
    const char *path = within_packages(place->imported_path);
    if (ends_with(path, "/__init__.py"))
        path = path_dirname(path);
    path = *path == '/' ? path_basename(path) : path;
    return join(split(text_slice(path, strcspn(path, ".")), "/"), ".");
}

const char *describe_python_location(const struct event *place)
{
    const char *module = module_imported_at(place);
    const char *inner =
        place->inner_path ? format("%s:%ld", within_packages(place->inner_path), place->inner_line)
                          : NULL;
    if (!place->path)
        return inner;
    return format("%s:%ld%s%s", place->path, place->line,
                  module             ? format(", in `import %s`", module)
                  : place->importing ? ", in an import"
                                     : "",
                  inner ? format(" (%s)", inner) : "");
}
