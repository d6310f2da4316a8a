#include "model/python_location.h"

#include <string.h>

#include "base/text.h"
#include "model/inherited.h"

const struct event *python_location_at(const struct process *process, struct event_time when)
{
    LIST(struct call) calls = calls_with_inherited(process);
    LIST(struct load) loads = loads_with_inherited(process);
    const struct load *latest = NULL;
    bool is_a_mapping = false;
    EACH (const struct call, call, calls)
        if (call->when.order == when.order)
            return call->location;
    EACH (const struct object, object, process->objects)
        is_a_mapping |= object->mapped.order == when.order;
    EACH (const struct load, load, loads)
        latest = load->when.order <= when.order ? load : latest;
    return latest && (is_a_mapping || latest->when.order == when.order) ? latest->location : NULL;
}

/* "torch/__init__.py" for a file under site-packages or dist-packages; otherwise the path itself.
 */
static const char *relative_to_site_packages(const char *path)
{
    for (const char *mark; (mark = strstr(path, "-packages/"));)
        path = mark + strlen("-packages/");
    return path;
}

const char *module_imported_at(const struct event *location)
{
    if (!location->importing || location->name || !location->imported_path)
        return location->importing ? location->name : NULL;
    const char *path = relative_to_site_packages(location->imported_path);
    if (ends_with(path, "/__init__.py"))
        path = path_dirname(path);
    path = *path == '/' ? path_basename(path) : path;
    return join(split(text_slice(path, strcspn(path, ".")), "/"), ".");
}

const char *describe_python_location(const struct event *location)
{
    const char *module = module_imported_at(location);
    const char *inner = location->inner_path
                            ? format("%s:%ld", relative_to_site_packages(location->inner_path),
                                     location->inner_line)
                            : NULL;
    if (!location->path)
        return inner;
    return format("%s:%ld%s%s", location->path, location->line,
                  module                ? format(", in `import %s`", module)
                  : location->importing ? ", in an import"
                                        : "",
                  inner ? format(" (%s)", inner) : "");
}
