#include "diff/diff.h"

#include "analysis/facts.h"
#include "base/arena.h"
#include "base/text.h"

static bool is_telling(const struct call *call)
{
    return call->status.code && !call->is_forwarded &&
           !status_is_routine(call->function, call->status);
}

/* cuDNN 8 and 9 number one status differently. */
static const char *result_key(const struct call *call)
{
    return format("%s %s", call->function,
                  or_else(status_name(call->status), format("%ld", call->status.code)));
}

/* The earliest failure that the other run does not have. The program's own come first, since a
 * library's private ones may be harmless. */
static const struct call *first_new_failure(const struct model *model, const struct model *other)
{
    struct table known = {0};
    const struct call *first = NULL;
    EACH (const struct process, process, other->processes)
        EACH (const struct call, call, process->calls)
            table_set(&known, result_key(call), call);
    EACH (const struct process, process, model->processes) {
        EACH (const struct call, call, process->calls) {
            int order = first ? is_probe(call) - is_probe(first) : -1;
            if (is_telling(call) && !table_get(&known, result_key(call)) &&
                (order < 0 || (!order && call->when.time < first->when.time)))
                first = call;
        }
    }
    return first;
}

/* Most successes are not recorded, so the lack of a call says only that it did not fail. */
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
    const struct call *goods = failure ? NULL : first_new_failure(good, bad);
    if (failure)
        list_add(&comparison->differences,
                 NEW(struct difference, DIFFERS_IN_STATUS, failure->function,
                     result_in(good, failure->function), describe_status(failure->status)));
    if (goods)
        list_add(&comparison->differences,
                 NEW(struct difference, DIFFERS_IN_STATUS, goods->function,
                     describe_status(goods->status), result_in(bad, goods->function)));
    return failure;
}

/* The parts of one release of cuDNN differ alike, and are one difference. */
static bool is_told_already(struct table *told, const struct fact *good, const struct fact *bad)
{
    const struct fact *either = good ? good : bad;
    if (!either->family)
        return false;
    const char *key =
        format("%s\n%s\n%s", either->family->title, good ? good->text : "", bad ? bad->text : "");
    bool is_told = table_get(told, key);
    table_set(told, key, key);
    return is_told;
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
    /* What only the bad run loaded may be an intruder; a driver that it lacks may be the fault. */
    if ((is_loaded_code && !bad && either->kind != DIFFERS_IN_DRIVER) ||
        (either->kind == DIFFERS_IN_GPU && !(good && bad)))
        difference->kind = DIFFERS_IN_USE;
    else if (failing && either->family == failing)
        difference->kind = DIFFERS_IN_FAILING_LIBRARY;
    return difference;
}

static struct table by_subject(struct list facts)
{
    struct table table = {0};
    EACH (const struct fact, fact, facts)
        table_set(&table, fact->subject, fact);
    return table;
}

struct comparison compare_runs(const struct report *good, const struct report *bad)
{
    struct comparison comparison = {good, bad, {0}};
    const struct call *failure = compare_statuses(&comparison);
    const struct family *failing =
        failure && failure->library ? family_of(failure->library->name) : NULL;
    struct list goods = facts_of(good);
    struct list facts = facts_of(bad);
    struct table of_good = by_subject(goods);
    struct table of_bad = by_subject(facts);
    struct table told = {0};
    struct list found = comparison.differences;
    EACH (const struct fact, fact, goods)
        list_add(&facts, table_get(&of_bad, fact->subject) ? NULL : fact);
    EACH (const struct fact, fact, facts) {
        const struct fact *in_bad = table_get(&of_bad, fact->subject);
        const struct fact *in_good = in_bad ? table_get(&of_good, fact->subject) : fact;
        /* What a trace that is cut short lacks may be in its lost part. */
        if (fact->kind != DIFFERS_IN_FINDING && ((!in_good && good->model->trace->cut_short) ||
                                                 (!in_bad && bad->model->trace->cut_short)))
            continue;
        const struct difference *difference = difference_between(in_good, in_bad, failing);
        if (difference && !is_told_already(&told, in_good, in_bad))
            list_add(&found, difference);
    }
    comparison.differences = (struct list){0};
    for (enum difference_kind kind = 0; kind <= DIFFERS_IN_EXIT_STATUS; kind++)
        EACH (const struct difference, difference, found)
            list_add(&comparison.differences, difference->kind == kind ? difference : NULL);
    return comparison;
}
