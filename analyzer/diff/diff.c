#include "diff/diff.h"

#include "analysis/calls.h"
#include "base/arena.h"
#include "base/text.h"
#include "diff/properties.h"
#include "model/calls.h"
#include "nvidia/libraries.h"
#include "nvidia/statuses.h"

static bool is_significant_failure(const struct call *call)
{
    return call->status.code && !call->is_forwarded &&
           !status_is_routine(call->function, call->status);
}

/* Uses the status's name, because cuDNN 8 and 9 give the same status different numbers. */
static const char *result_key(const struct call *call)
{
    return format("%s %s", call->function,
                  or_else(status_name(call->status), format("%ld", call->status.code)));
}

/* The earliest failure that the other run does not have. The program's own calls take priority,
 * since a library's internal failures may be harmless. */
static const struct call *first_new_failure(const struct model *model, const struct model *other)
{
    TABLE(struct call) known = {0};
    const struct call *first = NULL;
    EACH (const struct process, process, other->processes)
        EACH (const struct call, call, process->calls)
            table_set(&known, result_key(call), call);
    EACH (const struct process, process, model->processes) {
        EACH (const struct call, call, process->calls) {
            int order = first ? is_probe(call) - is_probe(first) : -1;
            if (is_significant_failure(call) && !table_get(&known, result_key(call)) &&
                (order < 0 || (!order && call->when.time < first->when.time)))
                first = call;
        }
    }
    return first;
}

/* Most successful calls are not recorded, so an absent call means only that it did not fail. */
static const char *result_in(const struct model *model, const char *function)
{
    const struct call *last = NULL;
    EACH (const struct process, process, model->processes)
        EACH (const struct call, call, process->calls)
            if (equal(call->function, function) && !call->is_forwarded)
                last = call;
    return last ? describe_status(last->status) : "no failure";
}

static const struct call *compare_statuses(struct comparison *comparison)
{
    const struct model *good = comparison->good->model;
    const struct model *bad = comparison->bad->model;
    const struct call *failure = first_new_failure(bad, good);
    const struct call *good_only = failure ? NULL : first_new_failure(good, bad);
    if (failure)
        list_add(&comparison->differences,
                 NEW(struct difference, DIFFERS_IN_STATUS, failure->function,
                     result_in(good, failure->function), describe_status(failure->status)));
    if (good_only)
        list_add(&comparison->differences,
                 NEW(struct difference, DIFFERS_IN_STATUS, good_only->function,
                     describe_status(good_only->status), result_in(bad, good_only->function)));
    return failure;
}

/* Reports the sublibraries of one family once, if they all differ in the same way. */
static bool is_duplicate(TABLE(const char) *reported, const struct fact *good,
                         const struct fact *bad)
{
    const struct fact *either = good ? good : bad;
    if (!either->family)
        return false;
    const char *key =
        format("%s\n%s\n%s", either->family->title, good ? good->text : "", bad ? bad->text : "");
    bool was_reported = table_get(reported, key);
    table_set(reported, key, key);
    return was_reported;
}

static struct difference *difference_between(const struct fact *good, const struct fact *bad,
                                             const struct family *failing)
{
    const struct fact *either = good ? good : bad;
    struct difference *difference = NEW(struct difference, either->kind, either->subject,
                                        good ? good->text : NULL, bad ? bad->text : NULL);
    bool is_loaded_code = either->location || either->kind == DIFFERS_IN_PACKAGE;
    if (good && bad && equal(good->identity, bad->identity)) {
        difference->kind = DIFFERS_IN_LOCATION;
        return either->family && !equal(good->location, bad->location) ? difference : NULL;
    }
    /* Code that only the good run loaded is a weak sign, unless it is the driver. Code that only
     * the bad run loaded keeps its rank, since it may be interfering. */
    if ((is_loaded_code && !bad && either->kind != DIFFERS_IN_DRIVER) ||
        (either->kind == DIFFERS_IN_GPU && !(good && bad)))
        difference->kind = DIFFERS_IN_USE;
    else if (failing && either->family == failing)
        difference->kind = DIFFERS_IN_FAILING_LIBRARY;
    return difference;
}

static TABLE(struct fact) by_subject(LIST(struct fact) properties)
{
    TABLE(struct fact) table = {0};
    EACH (const struct fact, property, properties)
        table_set(&table, property->subject, property);
    return table;
}

struct comparison compare_runs(const struct report *good, const struct report *bad)
{
    struct comparison comparison = {good, bad, {0}};
    const struct call *failure = compare_statuses(&comparison);
    const struct family *failing =
        failure && failure->library ? family_of(failure->library->name) : NULL;
    LIST(struct fact) good_properties = properties_of_run(good);
    LIST(struct fact) properties = properties_of_run(bad);
    TABLE(struct fact) of_good = by_subject(good_properties);
    TABLE(struct fact) of_bad = by_subject(properties);
    TABLE(const char) reported = {0};
    LIST(struct difference) found = comparison.differences;
    EACH (const struct fact, property, good_properties)
        list_add(&properties, table_get(&of_bad, property->subject) ? NULL : property);
    EACH (const struct fact, property, properties) {
        const struct fact *in_bad = table_get(&of_bad, property->subject);
        const struct fact *in_good = in_bad ? table_get(&of_good, property->subject) : property;
        /* A property that a truncated trace lacks may be in the missing part. */
        if (property->kind != DIFFERS_IN_FINDING && ((!in_good && good->model->trace->cut_short) ||
                                                     (!in_bad && bad->model->trace->cut_short)))
            continue;
        const struct difference *difference = difference_between(in_good, in_bad, failing);
        if (difference && !is_duplicate(&reported, in_good, in_bad))
            list_add(&found, difference);
    }
    comparison.differences = EMPTY_LIST;
    for (enum difference_kind kind = 0; kind <= DIFFERS_IN_EXIT_STATUS; kind++)
        EACH (const struct difference, difference, found)
            list_add(&comparison.differences, difference->kind == kind ? difference : NULL);
    return comparison;
}
