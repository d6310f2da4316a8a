/* Holds what a check found against what --require asked for. */
#include "rules/check/checks.h"

#include <string.h>

#include "base/text.h"
#include "model/require_parse.h"
#include "nvidia/architectures.h"

struct judgement {
    enum row_outcome outcome;
    const char *found;
    const char *advice;
};

static struct judgement diagnose_version(const struct term *term, const char *version,
                                         const char *what, const char *advice)
{
    return (struct judgement){term_allows_version(term, version) ? ROW_PASSED : ROW_FAILED,
                              format("%s %s", what, version), advice};
}

static struct judgement unknown_for_want_of(const char *what)
{
    return (struct judgement){ROW_NOT_CHECKED, format("needs %s", what), NULL};
}

static struct judgement diagnose_driver_term(const struct report *report, const struct term *term)
{
    const struct row *row = row_of_trial(report, "driver");
    const struct process *probe =
        row && row->outcome == ROW_PASSED ? process_of_trial(report->model, row->trial) : NULL;
    const struct object *driver = probe ? loaded_driver(probe) : NULL;
    if (!driver)
        return unknown_for_want_of("the driver");
    if (term->subject->kind == SUBJECT_DRIVER) {
        const char *version =
            or_else(driver->requester.file->version, report->model->trace->host.kernel_module);
        return leading_number(version) > 0
                   ? diagnose_version(term, version, "the driver is", "install such a driver")
                   : (struct judgement){ROW_NOT_CHECKED, "the driver's version is not known", NULL};
    }
    int minor = version_part(term->bound, 1);
    int branch =
        first_driver_for(version_part(term->bound, 0) * 1000L + (minor > 0 ? minor * 10L : 0));
    return diagnose_version(
        term, cuda_release_text(driver_cuda_of(probe)), "the driver runs CUDA up to",
        branch && equal(term->sign, ">=") ? format("upgrade the driver to %d or newer", branch)
                                          : "install a driver for that CUDA");
}

static bool gpu_meets(const struct gpu *gpu, const struct term *term)
{
    if (term->subject->kind == SUBJECT_MEMORY)
        return term_allows_bytes(term, gpu->memory);
    return term->subject->kind != SUBJECT_CAPABILITY ||
           term_allows_version(term, capability_text(gpu->capability));
}

static size_t count_terms_met(const struct gpu *gpu, struct list terms)
{
    size_t count = 0;
    EACH (const struct term, term, terms)
        count += gpu_meets(gpu, term);
    return count;
}

static const char *describe_memory_for(const struct gpu *gpu, const struct term *term)
{
    bool is_binary = contains(term->bound, "i") || contains(term->bound, "I");
    double unit = is_binary ? 1 << 30 : 1e9;
    const char *name = is_binary ? "GiB" : "G";
    double short_by = ((double)term->bytes - (double)gpu->memory) / unit;
    return format(
        "%.2f%s%s", (double)gpu->memory / unit, name,
        short_by > 0 && !gpu_meets(gpu, term) ? format(", %.2f%s too little", short_by, name) : "");
}

/* Programs use the first GPU. Given a number of GPUs, each term is held against the best. */
static struct judgement diagnose_gpu_term(const struct report *report, const struct term *term,
                                          struct list terms)
{
    static const char advice[] = "choose another GPU with CUDA_VISIBLE_DEVICES, or use the CPU";
    struct list gpus = report->model->trace->gpus;
    const struct gpu *best = list_at(&gpus, 0);
    size_t fit = 0;
    if (!best)
        return unknown_for_want_of("a GPU");
    bool has_a_choice = false;
    EACH (const struct term, other, terms)
        has_a_choice |= other->subject->kind == SUBJECT_GPU_COUNT;
    EACH (const struct gpu, gpu, gpus) {
        best =
            has_a_choice && count_terms_met(gpu, terms) > count_terms_met(best, terms) ? gpu : best;
        fit += count_terms_met(gpu, terms) == terms.count;
    }
    if (term->subject->kind == SUBJECT_GPU_COUNT)
        return diagnose_version(
            term, format("%zu", fit),
            fit == gpus.count ? "the number of GPUs is"
                              : "the number of GPUs that meet the other terms is",
            "ask for more GPUs, or see whether CUDA_VISIBLE_DEVICES hides some");
    return (struct judgement){
        gpu_meets(best, term) ? ROW_PASSED : ROW_FAILED,
        format("GPU %ld has %s", best->index,
               term->subject->kind == SUBJECT_MEMORY
                   ? describe_memory_for(best, term)
                   : format("compute capability %s", capability_text(best->capability))),
        advice};
}

static struct judgement diagnose_software_term(const struct report *report, const struct term *term,
                                               const char *title)
{
    const struct row *row = row_of_trial(report, title);
    const char *name = equal(title, "runtime") ? "the runtime" : title;
    if (row && equal(row->trial->outcome, "skipped"))
        return (struct judgement){ROW_FAILED, format("%s is %s", name, row->detail),
                                  format("install %s", name)};
    if (!row || row->outcome == ROW_FAILED)
        return unknown_for_want_of(name);
    /* A framework may get another copy than the one that was tried. */
    EACH (const struct row, framework, report->rows)
        EACH (const char, loaded, framework->loads)
            if (starts_with(loaded, format("%s ", title)) && contains(loaded, ".") &&
                !term_allows_version(term, loaded + strlen(title) + 1))
                return (struct judgement){ROW_FAILED,
                                          format("%s loads %s", framework->name, loaded),
                                          "see which copy wins, and why, in `cudawhy report -v`"};
    if (!row->version)
        return (struct judgement){ROW_NOT_CHECKED, "its version is not known", NULL};
    return diagnose_version(term, row->version, format("%s is", name),
                            format("install such a release of %s", name));
}

static struct judgement diagnose_term(const struct report *report, const struct term *term,
                                      struct list terms)
{
    enum subject_kind kind = term->subject->kind;
    if (term->subject->title)
        return diagnose_software_term(report, term, term->subject->title);
    if (kind == SUBJECT_CUDA && report->model->trace->check->no_gpu)
        return diagnose_software_term(report, term, "runtime");
    return kind == SUBJECT_CUDA || kind == SUBJECT_DRIVER ? diagnose_driver_term(report, term)
                                                          : diagnose_gpu_term(report, term, terms);
}

void diagnose_terms(struct report *report, struct facts *facts)
{
    struct list terms = parse_terms(report->model->trace->check->require);
    EACH (const struct term, term, terms) {
        struct judgement judgement = diagnose_term(report, term, terms);
        /* A name alone asks only for what its own row shows. */
        if (term->sign || judgement.outcome == ROW_FAILED)
            add_row(report, term->text, judgement.outcome, judgement.found);
        if (judgement.outcome != ROW_FAILED)
            continue;
        struct finding *finding =
            add_finding(facts, "requirement-unmet", SEVERITY_CAUSE, time_of_last_event(facts),
                        format("%s is required, but %s", term->text, judgement.found));
        finding->effect = EFFECT_ERROR;
        finding->fix.summary = judgement.advice;
    }
}
