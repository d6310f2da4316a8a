#include "batch/rank_names.h"

#include <string.h>

#include "base/text.h"

enum { MAX_NAMED = 3, MAX_RANGES = 12 };

int compare_rank_summaries(const void *a, const void *b)
{
    const struct rank_summary *first = a;
    const struct rank_summary *second = b;
    if (!first->ranks != !second->ranks)
        return first->ranks ? -1 : 1;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return strverscmp(or_else(first->trace, ""), or_else(second->trace, ""));
}

void add_rank_range(LIST(const char) *ranges, int64_t first, int64_t last)
{
    if (ranges->count < MAX_RANGES)
        list_add(ranges, first == last ? format("%ld", first) : format("%ld-%ld", first, last));
    else if (ranges->count == MAX_RANGES)
        list_add(ranges, "...");
}

const char *name_rank_ranges(LIST(const struct rank_summary) summaries)
{
    LIST(const char) ranges = {0};
    int64_t first = ((const struct rank_summary *)summaries.items[0])->rank;
    int64_t last = first;
    EACH (const struct rank_summary, summary, summaries) {
        if (summary->rank > last + 1) {
            add_rank_range(&ranges, first, last);
            first = summary->rank;
        }
        last = summary->rank;
    }
    add_rank_range(&ranges, first, last);
    return format("rank%s %s%s", ranges.count == 1 && first == last ? "" : "s", join(ranges, ", "),
                  ranges.count > MAX_RANGES ? format(" (%zu in all)", summaries.count) : "");
}

const char *name_ranks(LIST(const struct rank_summary) summaries)
{
    LIST(const struct rank_summary) ranked = {0};
    LIST(const char) hosts = {0};
    LIST(const char) files = {0};
    LIST(const char) parts = {0};
    EACH (const struct rank_summary, summary, summaries) {
        list_add(&ranked, summary->ranks ? summary : NULL);
        list_add(&files, summary->ranks   ? NULL
                         : summary->trace ? path_basename(summary->trace)
                                          : "processes without a rank");
        if (summary->ranks && summary->trace && hosts.count <= MAX_NAMED)
            list_add_text_once(&hosts, summary->host);
    }
    list_sort(&ranked, compare_rank_summaries);
    if (ranked.count)
        list_add(&parts, hosts.count && hosts.count <= MAX_NAMED
                             ? format("%s on %s", name_rank_ranges(ranked), join(hosts, ", "))
                             : name_rank_ranges(ranked));
    if (files.count)
        list_add(&parts, files.count <= MAX_NAMED
                             ? join(files, ", ")
                             : format("%s and %zu more traces", (const char *)files.items[0],
                                      files.count - 1));
    return join(parts, " and ");
}
