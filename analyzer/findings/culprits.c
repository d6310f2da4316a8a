#include "findings/culprits.h"

#include "base/text.h"
#include "findings/codes.h"
#include "model/calls.h"
#include "model/inherited.h"
#include "model/objects.h"
#include "nvidia/libraries.h"

static const struct object *mapped_as(const struct process *process, const char *name)
{
    const struct object *found = NULL;
    EACH (const struct object, object, process->objects)
        if (equal(object->name, name) || equal(object->requester.file->path, name))
            found = object;
    return found;
}

static const struct load *failed_load_of(const struct process *process,
                                         const struct finding *finding)
{
    LIST(const struct load) loads = loads_with_inherited(process);
    const struct load *at_that_time = NULL;
    const struct load *of_the_name = NULL;
    EACH (const struct load, load, loads) {
        if (load->outcome != LOAD_FAILED)
            continue;
        if (load->when.order == finding->when.order)
            at_that_time = load;
        if (finding->library && equal(path_basename(load->name), path_basename(finding->library)))
            of_the_name = load;
    }
    return of_the_name ? of_the_name : at_that_time;
}

struct culprit culprit_of(const struct finding *finding)
{
    const struct process *process = list_at(&finding->processes, 0);
    struct culprit culprit = {0};
    if (!process)
        return culprit;
    EACH (const struct call, call, process->calls)
        if (call->when.order == finding->when.order && call->status.code)
            culprit.call = call;
    if (code_blames(finding->code) == BLAMES_HOST)
        return culprit;
    culprit.load = failed_load_of(process, finding);
    if (finding->suspect.file)
        culprit.object = object_of_file(process, finding->suspect.file);
    else if (finding->library && !culprit.load)
        culprit.object = mapped_as(process, finding->library);
    return culprit;
}

static const char *name_file(const struct file *file)
{
    const struct family *family = family_of(or_else(file->soname, file->path));
    if (!family && file->package)
        return file->package_version ? format("%s %s", file->package, file->package_version)
                                     : file->package;
    const char *name = family && family->id != FAMILY_DRIVER && file->version
                           ? family->title
                           : path_basename(or_else(file->soname, file->path));
    return file->version ? format("%s %s", name, file->version) : name;
}

/* A caller tries several names for one library, from its full version down. This gives the soname.
 */
static const char *name_library(const char *name)
{
    int major = library_major(name);
    return major < 0 ? path_basename(name) : format("%s.so.%d", library_stem(name), major);
}

const char *name_culprit(const struct model *model, const struct finding *finding)
{
    struct culprit culprit = culprit_of(finding);
    const struct file *file =
        culprit.object ? culprit.object->requester.file : finding->suspect.file;
    if (finding->code == CODE_UNEXPLAINED_STATUS && culprit.call)
        return format("%s: %s", culprit.call->function, describe_status(culprit.call->status));
    if (finding->code == CODE_DRIVER_MISMATCH && model->trace->host.kernel_module)
        return format("kernel module %s", model->trace->host.kernel_module);
    if (code_blames(finding->code) == BLAMES_HOST || (!file && !finding->library))
        return NULL;
    bool is_of_a_load = culprit.load && finding->library && (!file || !family_of(file->path)) &&
                        !is_in_family(finding->library, FAMILY_DRIVER);
    if (!is_of_a_load)
        return file ? name_file(file) : name_library(finding->library);
    const struct file *requester = file                   ? file
                                   : culprit.load->caller ? culprit.load->caller->requester.file
                                                          : NULL;
    /* The system's Python loads libraries for any package, so naming it would say nothing. */
    bool is_informative = requester && requester->package &&
                          !is_one_of(requester->installer, "dpkg rpm") &&
                          !equal(requester->package, "python");
    return is_informative ? format("%s, for %s", name_library(finding->library), requester->package)
                          : name_library(finding->library);
}
