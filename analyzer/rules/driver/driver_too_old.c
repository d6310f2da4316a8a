/* The driver supports an older major version of CUDA than a library was built for. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/driver_init_state.h"
#include "analysis/gpu_code.h"
#include "analysis/owners.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "fixes/driver_upgrade.h"
#include "fixes/installers.h"
#include "model/gpus.h"
#include "nvidia/libraries.h"

static bool called_init(const struct facts *facts, const struct object *caller)
{
    EACH (const struct call, call, facts->calls)
        if (call->caller == caller && equal(call->function, "cuInit"))
            return true;
    return false;
}

/* The library whose statically linked runtime asked for the driver's version and then gave up. */
static const struct object *too_new_for(const struct facts *facts, const struct failure *failure,
                                        int64_t driver_cuda)
{
    EACH (const struct call, call, facts->calls) {
        bool is_asking = equal(call->function, "cuDriverGetVersion") &&
                         (failure->call || asks_for_the_gpu(facts, call->caller)) &&
                         !called_init(facts, call->caller);
        const struct object *suspect = is_asking                                    ? call->caller
                                       : call->status.code && !is_driver_call(call) ? call->library
                                                                                    : NULL;
        bool is_involved =
            suspect && (!failure->call || !failure->call->library || !family_of(suspect->name) ||
                        is_driver_call(failure->call) ||
                        family_of(suspect->name) == family_of(failure->call->library->name));
        if (is_involved && (failure->call || is_asking) && driver_cuda &&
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

struct finding *diagnose_driver_too_old(const struct facts *facts, const struct failure *failure)
{
    const struct call *answer = call_with_value(facts->calls, "cuDriverGetVersion");
    const struct call *rejected_call = call_with_status(facts->calls, CUDA_INSUFFICIENT_DRIVER);
    int64_t cuda = driver_cuda_of(facts->process);
    const struct object *library = too_new_for(facts, failure, cuda);
    if (!library && !(rejected_call && failure->call))
        return NULL;
    const char *reach = describe_driver_cuda(facts);
    int64_t wanted = library ? cuda_built_with(facts, library->requester.file) / 1000 : 0;
    struct finding *finding = new_driver_finding(
        facts, failure, CODE_DRIVER_TOO_OLD, facts->driver->mapped,
        library ? format("%s was built for CUDA %ld, but the %s",
                         name_of_requester(facts, &library->requester), wanted, reach)
                : format("the program was built for a newer CUDA, but the %s", reach));
    if (library)
        finding->suspect =
            (struct suspect){library->requester.file, (int)(cuda / 1000), true, NULL};
    add_inner_call(finding, failure, rejected_call ? rejected_call : answer);
    add_evidence(finding, "library", library ? describe_file(library->requester.file) : NULL);
    add_evidence(finding, "driver", describe_file(facts->driver->requester.file));
    const struct host *host = &facts->model->trace->host;
    add_evidence(finding, "also", host_shows_gpu(host) ? NULL : describe_host(host));
    finding->fix.summary =
        advise_driver_upgrade(facts, wanted * 1000, cuda ? format("CUDA %ld", cuda / 1000) : NULL);
    if (library)
        offer_older_cudnn(facts, library->requester.file, cuda / 1000, &finding->fix);
    return finding;
}

struct finding *diagnose_driver_refused(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}

struct finding *diagnose_driver_called_too_old(const struct facts *facts, const struct failure *failure)
{
    (void)facts;
    (void)failure;
    return NULL;
}
