/* A call failed in an interposer, and not in NVIDIA's library behind it. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/failure.h"
#include "analysis/interposers.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "model/calls.h"
#include "model/gpus.h"
#include "rules/loader/interposer_findings.h"

/* An interposer passes on the failures of the libraries that it loads and calls. */
static bool met_a_failure(const struct facts *facts, const struct object *interposer,
                          const struct call *call)
{
    EACH (const struct call, inner, facts->calls)
        if (inner->status.code && inner->library != interposer &&
            (inner->caller == interposer || inner->is_forwarded ||
             equal(inner->function, call->function)) &&
            (inner->status.code == call->status.code ||
             !status_is_routine(inner->function, inner->status)))
            return true;
    EACH (const struct failed_load, failed, facts->failed_loads)
        if (failed->load->caller == interposer && family_of(failed->wanted))
            return true;
    return false;
}

/* The call of the failure whose status an interposer made up, or NULL. */
static const struct call *call_refused_by_interposer(const struct facts *facts,
                                                     const struct failure *failure)
{
    LIST(const struct object) interposers = cuda_interposers(facts);
    LIST(const struct call) calls = {0};
    list_add(&calls, failure->inner_call);
    list_add(&calls, failure->call);
    EACH (const struct call, call, calls)
        if (list_has(interposers, call->library) && real_library_for(facts, call->watched) &&
            !met_a_failure(facts, call->library, call))
            return call;
    return NULL;
}

static struct finding *report_refusal(const struct facts *facts, const struct failure *failure,
                                      const struct call *call)
{
    const char *name = path_basename(call->library->path);
    const struct object *real = real_library_for(facts, call->watched);
    bool is_limit = ran_out_of_gpu_memory(call);
    struct finding *finding = new_finding(
        facts, is_limit ? CODE_OUT_OF_MEMORY : CODE_FOREIGN_INTERPOSER, SEVERITY_CAUSE,
        failure->call->when,
        is_limit ? format("%s limits this job's GPU memory, and refused an allocation", name)
                 : format("%s intercepts %s, and made it fail", name, call->function));
    finding->library = call->library->name;
    add_call_evidence(finding, "symptom", failure->call);
    add_call_evidence(finding, "inner call", call == failure->call ? NULL : call);
    add_interposer_evidence(facts, finding, call->library);
    add_evidence(finding, "did not fail", describe_file(real->requester.file));
    finding->fix = is_limit ? (struct fix){.summary = "ask for a larger share of the GPU, or use "
                                                      "less memory, as with a smaller batch"}
                            : fix_by_removing_interposer(facts, call->library);
    return finding;
}

struct finding *diagnose_interposer_status(const struct facts *facts, const struct failure *failure)
{
    /* After a fork, an interposer fails for the same reason as the driver would. */
    if (facts->process->forked_from && !list_has(facts->process->calls, facts->driver_init))
        return NULL;
    const struct call *call = call_refused_by_interposer(facts, failure);
    return call ? report_refusal(facts, failure, call) : NULL;
}

static struct finding *report_hidden_driver(const struct facts *facts,
                                            const struct failure *failure,
                                            const struct object *wrapper)
{
    struct finding *finding =
        new_finding(facts, CODE_FOREIGN_INTERPOSER, SEVERITY_CAUSE, failure->call->when,
                    format("%s wraps dlsym, and no call got past it to the driver",
                           path_basename(wrapper->path)));
    finding->library = wrapper->name;
    add_call_evidence(finding, "symptom", failure->call);
    add_interposer_evidence(facts, finding, wrapper);
    add_evidence(finding, "never called", describe_file(facts->driver->requester.file));
    finding->fix = fix_by_removing_interposer(facts, wrapper);
    return finding;
}

struct finding *diagnose_interposer_blocks_driver(const struct facts *facts,
                                                  const struct failure *failure)
{
    if (!failure->call || kind_of_driver(facts->driver->requester.file) == DRIVER_STUB ||
        call_with_status(facts->calls, CUDA_STUB_LIBRARY))
        return NULL;
    /* Once the driver has started, diagnose_interposer_status sees the failure. */
    const struct call *call =
        facts->driver_init ? NULL : call_refused_by_interposer(facts, failure);
    if (call)
        return report_refusal(facts, failure, call);
    const struct object *wrapper = wrapper_hiding_driver(facts);
    return wrapper ? report_hidden_driver(facts, failure, wrapper) : NULL;
}
