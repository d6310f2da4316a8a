/* A driver that is older than the CUDA that a library was built for. */
#include "analysis/driver_init_state.h"

#include "analysis/owners.h"
#include "base/text.h"
#include "fixes/installers.h"
#include "nvidia/architectures.h"

/* Most of cuDNN's parts do not say which CUDA they are for, but a sibling of theirs does. */
static int64_t major_built_for(const struct facts *facts, const struct file *file)
{
    EACH (const struct file, other, facts->model->trace->files)
        if (!file->cuda_major && other->cuda_major && is_in_family(file->path, FAMILY_CUDNN) &&
            is_in_family(other->path, FAMILY_CUDNN) && file->version &&
            equal(other->version, file->version) &&
            equal(path_dirname(other->path), path_dirname(file->path)))
            return other->cuda_major;
    return file->cuda_major;
}

int64_t cuda_built_with(const struct facts *facts, const struct file *file)
{
    struct list same_family = loaded_parts_of(facts, file);
    EACH (const struct object, part, same_family) {
        EACH (const struct call, call, facts->process->calls)
            if (call->library == part && ends_with(call->function, "GetCudartVersion"))
                return call->value.number;
        if (cuda_of_ptx(part->requester.file->ptx_version))
            return cuda_of_ptx(part->requester.file->ptx_version);
    }
    int64_t major = major_built_for(facts, file);
    return major > 0 && major < 100 ? major * 1000 : 0;
}

const char *describe_drivers_reach(const struct facts *facts)
{
    const struct object *driver = loaded_driver(facts->process);
    const char *version = driver ? driver->requester.file->version : NULL;
    int64_t cuda = driver_cuda_of(facts->process);
    return format("driver%s%s %s", version ? " " : "", or_else(version, ""),
                  cuda ? format("runs CUDA up to %s", cuda_release_text(cuda)) : "is older");
}

static bool went_on_to_init(const struct driver_init_state *init, const struct object *caller)
{
    EACH (const struct call, call, init->calls)
        if (call->caller == caller && equal(call->function, "cuInit"))
            return true;
    return false;
}

/* The library whose built-in runtime asked the driver for its version and then gave up. */
static const struct object *too_new_for(const struct facts *facts,
                                        const struct driver_init_state *init, int64_t driver_cuda)
{
    EACH (const struct call, call, init->calls) {
        bool is_asking = equal(call->function, "cuDriverGetVersion") &&
                         (init->symptom || asks_for_the_gpu(facts, call->caller)) &&
                         !went_on_to_init(init, call->caller);
        const struct object *suspect = is_asking                                    ? call->caller
                                       : call->status.code && !is_driver_call(call) ? call->library
                                                                                    : NULL;
        bool is_involved =
            suspect && (!init->symptom || !init->symptom->library || !family_of(suspect->name) ||
                        is_driver_call(init->symptom) ||
                        family_of(suspect->name) == family_of(init->symptom->library->name));
        if (is_involved && (init->symptom || is_asking) && driver_cuda &&
            cuda_built_with(facts, suspect->requester.file) / 1000 > driver_cuda / 1000)
            return suspect;
    }
    return NULL;
}

/* Swapping one wheel is right only if nothing else in the process is built for the newer CUDA. */
static void offer_older_cudnn(const struct facts *facts, const struct file *file,
                              int64_t driver_major, struct fix *fix)
{
    EACH (const struct object, object, facts->process->objects)
        if (object->requester.file->cuda_major > driver_major &&
            !is_in_family(object->name, FAMILY_CUDNN))
            return;
    if (!starts_with(file->package, "nvidia-cudnn-cu") || !file->package_version ||
        driver_major < 12)
        return;
    list_add(&fix->commands, uninstall_command(facts, owner_of(facts, file)));
    list_add(&fix->commands, install_command(facts, owner_of(facts, file),
                                             format("nvidia-cudnn-cu%ld==%s", driver_major,
                                                    file->package_version)));
}

static const char *advise_upgrade(const struct facts *facts, int64_t wanted,
                                  const char *older_builds)
{
    const struct host *host = &facts->model->trace->host;
    int branch = first_driver_for(wanted);
    return format("upgrade %s%s, or use builds for %s",
                  host->jetson      ? "JetPack"
                  : host->wsl       ? "the Windows driver"
                  : host->container ? "the host's driver"
                                    : "the driver",
                  branch && !host->jetson ? format(" to %d or newer", branch) : "",
                  or_else(older_builds, "an older CUDA"));
}

bool diagnose_too_old(struct facts *facts, const struct driver_init_state *init)
{
    const struct call *answer = call_with_value(init, "cuDriverGetVersion");
    const struct call *inner_failure = call_with_status(init, CUDA_INSUFFICIENT_DRIVER);
    int64_t cuda = driver_cuda_of(facts->process);
    const struct object *library = too_new_for(facts, init, cuda);
    if (!library && !(inner_failure && init->symptom))
        return false;
    const char *reach = describe_drivers_reach(facts);
    int64_t wanted = library ? cuda_built_with(facts, library->requester.file) / 1000 : 0;
    struct finding *finding = add_driver_finding(
        facts, init, "driver-too-old", init->driver->mapped,
        library ? format("%s was built for CUDA %ld, but the %s",
                         name_of_requester(facts, &library->requester), wanted, reach)
                : format("the program was built for a newer CUDA, but the %s", reach));
    if (library)
        finding->suspect =
            (struct suspect){library->requester.file, (int)(cuda / 1000), true, NULL};
    add_inner_call(finding, init, inner_failure ? inner_failure : answer);
    add_evidence(finding, "library", library ? describe_file(library->requester.file) : NULL);
    add_evidence(finding, "driver", describe_file(init->driver->requester.file));
    const struct host *host = &facts->model->trace->host;
    add_evidence(finding, "also", host_shows_gpu(host) ? NULL : describe_host(host));
    finding->fix.summary =
        advise_upgrade(facts, wanted * 1000, cuda ? format("CUDA %ld", cuda / 1000) : NULL);
    if (library)
        offer_older_cudnn(facts, library->requester.file, cuda / 1000, &finding->fix);
    return true;
}

bool needs_newer_ptx(const struct file *file, const struct gpu *gpu, int64_t driver_cuda)
{
    return driver_cuda && fit_of(file->gpu_code, gpu->capability) == FIT_BY_PTX &&
           cuda_of_ptx(file->ptx_version) > driver_cuda;
}

void explain_new_ptx(const struct facts *facts, struct finding *finding, const struct file *file,
                     int64_t wanted, int64_t driver_cuda)
{
    add_evidence(finding, "library", file ? describe_file(file) : NULL);
    finding->fix.summary = advise_upgrade(
        facts, wanted,
        driver_cuda ? format("CUDA %s or older", cuda_release_text(driver_cuda)) : NULL);
}

static const struct file *file_with_newer_ptx(const struct facts *facts, const struct call *symptom,
                                              int64_t driver_cuda)
{
    struct list files = gpu_code_files_of(facts, symptom);
    struct list gpus = gpus_of(facts->model, facts->process);
    EACH (const struct file, file, files) {
        size_t count = 0;
        EACH (const struct gpu, gpu, gpus)
            count += needs_newer_ptx(file, gpu, driver_cuda);
        if (count && count == gpus.count)
            return file;
    }
    return NULL;
}

static int64_t release_of_compiler(const struct file *file)
{
    bool makes_ptx = is_one_of(library_stem(file->path), "libnvrtc libnvJitLink");
    return makes_ptx && version_part(file->version, 1) >= 0
               ? version_part(file->version, 0) * 1000L + version_part(file->version, 1) * 10L
               : 0;
}

/* A driver runs builds for a later minor of its CUDA, but not their PTX or their new functions. */
bool diagnose_minor_age(struct facts *facts, const struct driver_init_state *init)
{
    int64_t cuda = driver_cuda_of(facts->process);
    const struct call *matching_call = matching_call_among(
        init, "cudaErrorUnsupportedPtxVersion CUDA_ERROR_UNSUPPORTED_PTX_VERSION "
              "cudaErrorCallRequiresNewerDriver CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER "
              "CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER");
    const struct file *file = file_with_newer_ptx(facts, init->symptom, cuda);
    if (!matching_call && !file)
        return false;
    bool is_ptx = !matching_call || matching_call->status.code == CUDA_PTX_TOO_NEW;
    struct list suspects = gpu_code_files_of(facts, init->symptom);
    if (!file && !is_ptx && init->symptom->library)
        list_add(&suspects, init->symptom->library->requester.file);
    EACH (const struct file, suspect, suspects)
        if (!file && cuda_built_with(facts, suspect) > cuda)
            file = suspect;
    int64_t wanted = file ? cuda_built_with(facts, file) : 0;
    EACH (const struct object, object, facts->process->objects) {
        if (!file && is_ptx && release_of_compiler(object->requester.file) > cuda) {
            file = object->requester.file;
            wanted = release_of_compiler(file);
        }
    }
    /* cuDNN gives its status for a driver that is too new as well. */
    if (!file && matching_call && matching_call->status.table == STATUSES_CUDNN_9)
        return false;
    struct finding *finding = add_driver_finding(
        facts, init, "driver-too-old", init->symptom->when,
        format("%s %s %s, but the %s",
               file ? name_of_requester(facts, &(struct requester){file, NULL}) : "the program",
               is_ptx ? "gives this GPU its code as PTX of" : "needs a function of",
               wanted ? format("CUDA %s", cuda_release_text(wanted)) : "a newer CUDA",
               describe_drivers_reach(facts)));
    add_inner_call(finding, init, matching_call);
    explain_new_ptx(facts, finding, file, wanted, cuda);
    return true;
}
