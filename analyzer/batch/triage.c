#include "batch/triage.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "findings/culprits.h"

enum { MOST_NAMED = 3 };

const struct finding *main_finding(const struct report *report)
{
    const struct finding *first = list_at(&report->findings, 0);
    /* A warning that does not leave the verdict in doubt is not why it is unknown. */
    EACH (const struct finding, finding, report->findings)
        if (report->verdict == VERDICT_UNKNOWN && finding->leaves_doubt)
            return finding;
    return first && first->severity != SEVERITY_NOTE ? first : NULL;
}

const char *ticket_of(const struct report *report)
{
    const struct finding *finding = main_finding(report);
    const char *culprit = finding ? name_culprit(report->model, finding) : NULL;
    if (!finding && report->verdict == VERDICT_UNKNOWN && report->model->trace->cut_short)
        culprit = "the trace is cut short";
    return format("%d %s %s", report->verdict, finding ? finding->code : "", or_else(culprit, ""));
}

const char *sender_of(const struct trace *trace)
{
    return format("%s %s %s", trace->is_redacted ? "redacted" : "", or_else(trace->host.user, ""),
                  or_else(trace->host.home, ""));
}

static struct pile *pile_for(const char *ticket)
{
    const char *code = ticket + strlen("0 ");
    const char *culprit = strchr(code, ' ') + 1;
    return NEW(struct pile, .verdict = (enum verdict)leading_number(ticket),
               .code = *code == ' ' ? NULL : text_slice(code, (size_t)(culprit - 1 - code)),
               .culprit = *culprit ? culprit : NULL);
}

static int gravity(enum verdict verdict)
{
    return verdict == VERDICT_FAULT ? 2 : verdict == VERDICT_UNKNOWN;
}

static int compare_piles(const void *a, const void *b)
{
    const struct pile *first = a;
    const struct pile *second = b;
    if (first->verdict != second->verdict)
        return gravity(second->verdict) - gravity(first->verdict);
    if (first->traces.count != second->traces.count)
        return first->traces.count > second->traces.count ? -1 : 1;
    int order = strcmp(or_else(first->code, "~"), or_else(second->code, "~"));
    return order ? order : strverscmp(or_else(first->culprit, ""), or_else(second->culprit, ""));
}

struct queue sort_tickets(struct list tickets)
{
    struct queue queue = {.count = tickets.count};
    struct table by_text = {0};
    EACH (const struct ticket, ticket, tickets) {
        struct pile *pile = ticket->text ? table_get(&by_text, ticket->text) : NULL;
        if (!pile && ticket->text) {
            list_add(&queue.piles, pile = pile_for(ticket->text));
            table_set(&by_text, ticket->text, pile);
        }
        if (pile)
            list_add(&pile->traces, ticket->trace);
        else
            list_add(&queue.unreadable, ticket);
        enum verdict verdict = pile ? pile->verdict : VERDICT_UNKNOWN;
        queue.verdict = gravity(verdict) > gravity(queue.verdict) ? verdict : queue.verdict;
    }
    list_sort(&queue.piles, compare_piles);
    return queue;
}

const char *name_traces(struct list traces, bool all)
{
    struct list named = traces;
    named.count = all || traces.count <= MOST_NAMED ? traces.count : MOST_NAMED;
    return format("%s%s", join(named, ", "),
                  named.count < traces.count ? format(" and %zu more", traces.count - named.count)
                                             : "");
}
