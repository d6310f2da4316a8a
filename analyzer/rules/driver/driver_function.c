/* The libcuda that was loaded lacks a function that a library imports or looks up. */
#include "rules/rule.h"

#include "analysis/driver_init_state.h"
#include "analysis/process_exit.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/load_findings.h"
#include "fixes/driver_upgrade.h"
#include "loader/disk.h"
#include "loader/errors.h"
#include "model/gpus.h"
#include "nvidia/architectures.h"
#include "nvidia/driver_functions.h"
#include "nvidia/libraries.h"
#include "rules/driver/driver_mismatch.h"
#include "rules/driver/driver_stub.h"

struct lack {
    const struct requester *dependent; /* NULL if unknown */
    const char *symbol;
    const struct file *driver;
    enum severity severity;
    struct event_time when;
};

static void explain_old_driver(const struct facts *facts, struct finding *finding, struct lack lack)
{
    int64_t supported =
        lack.driver->driver_cuda ? lack.driver->driver_cuda : driver_cuda_of(facts->process);
    int64_t wanted = first_cuda_with(lack.symbol);
    if (wanted <= supported)
        wanted = 0;
    finding->summary =
        format("%s, which came with %s; the driver%s%s is older", finding->summary,
               wanted ? format("CUDA %s", cuda_release_text(wanted)) : "a newer CUDA",
               lack.driver->version ? " " : "", or_else(lack.driver->version, ""));
    add_evidence(finding, "driver", describe_file(lack.driver));
    finding->fix.summary = advise_driver_upgrade(
        facts, wanted, supported ? format("CUDA %s or older", cuda_release_text(supported)) : NULL);
}

static struct finding *report_lack(const struct facts *facts, struct lack lack)
{
    bool is_stub = is_toolkits_stub(lack.driver);
    bool is_stray = !is_stub && is_older_than_the_module(&facts->model->trace->host, lack.driver);
    struct finding *finding =
        new_finding(facts,
                    is_stub    ? CODE_DRIVER_STUB
                    : is_stray ? CODE_DRIVER_MISMATCH
                               : CODE_DRIVER_TOO_OLD,
                    lack.severity, lack.when,
                    format("%s needs %s", name_of_requester(facts, lack.dependent), lack.symbol));
    finding->library = "libcuda.so.1";
    add_evidence(finding, "needed by", lack.dependent ? describe_file(lack.dependent->file) : NULL);
    if (is_stub) {
        finding->summary =
            format("%s, but the libcuda that was loaded is the toolkit's stub", finding->summary);
        explain_stub(facts, finding, lack.driver, API_DRIVER);
    } else if (is_stray) {
        finding->summary =
            format("%s, but the libcuda that was loaded is older than the kernel module, %s",
                   finding->summary, facts->model->trace->host.kernel_module);
        explain_older_than_the_module(facts, finding, lack.driver);
    } else {
        explain_old_driver(facts, finding, lack);
    }
    return finding;
}

/* A failed load unmaps the driver that it brought in. */
static const struct file *driver_for(const struct facts *facts, const struct failed_load *failed)
{
    if (failed->unmet.library)
        return is_in_family(failed->unmet.library->path, FAMILY_DRIVER) ? failed->unmet.library
                                                                        : NULL;
    if (!first_cuda_with(failed->unmet.symbol) ||
        !list_has_text(failed->unmet.dependent->file->needed, "libcuda.so.1"))
        return NULL;
    EACH (const struct requester, mapped, failed->replay.mapped)
        if (is_in_family(mapped->file->path, FAMILY_DRIVER))
            return mapped->file;
    return facts->driver ? facts->driver->requester.file : NULL;
}

struct finding *diagnose_driver_lacks_import(const struct facts *facts,
                                             const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    const struct unmet_import *unmet = &failed->unmet;
    const struct file *driver =
        unmet->dependent && unmet->symbol ? driver_for(facts, failed) : NULL;
    /* If this driver has the function, the library was merely not linked against it. */
    if (!driver || !symbol_has_api_prefix(unmet->symbol, API_DRIVER) ||
        (unmet->record && list_has_text(unmet->record->defined_in, driver->real)))
        return NULL;
    return report_lack(facts, (struct lack){unmet->dependent, unmet->symbol, driver,
                                            severity_of(failed), time_of_failed_load(failed)});
}

/* Libraries probe for newer functions, so a failed dlsym counts only if the process failed next. A
 * name that is in no header may be a typo. */
struct finding *diagnose_driver_lacks_function(const struct facts *facts,
                                               const struct failure *failure)
{
    (void)failure;
    const struct step *step = last_failed_lookup(facts);
    if (!step || !first_cuda_with(step->event->name) || !asks_for_the_gpu(facts, step->object))
        return NULL;
    const char *searched = parse_link_error(step->event->error).dependent;
    const struct file *driver =
        searched ? disk_file(facts->search.disk, path_join(facts->search.cwd, searched)) : NULL;
    if (!driver || !is_in_family(driver->path, FAMILY_DRIVER))
        return NULL;
    return report_lack(facts, (struct lack){step->object ? &step->object->requester : NULL,
                                            step->event->name, driver, SEVERITY_CAUSE,
                                            time_of_last_event(facts)});
}
