/* Groups ranks by how they differ from the most of them. */
#include "batch/ranks.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

enum { MAX_NAMED = 3, MAX_RANGES = 12 };

/* The members that have one profile. */
struct kind {
    struct profile profile;
    struct list members;
};

static struct list kinds_of(struct list members)
{
    struct table by_profile = {0};
    struct list kinds = {0};
    EACH (const struct member, member, members) {
        struct kind *kind = table_get(&by_profile, member->profile);
        if (!kind) {
            list_add(&kinds, kind = NEW(struct kind, .profile = parse_profile(member->profile)));
            table_set(&by_profile, member->profile, kind);
        }
        list_add(&kind->members, member);
    }
    return kinds;
}

static int compare_members(const void *a, const void *b)
{
    const struct member *first = a;
    const struct member *second = b;
    if (!first->ranks != !second->ranks)
        return first->ranks ? -1 : 1;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return strverscmp(or_else(first->trace, ""), or_else(second->trace, ""));
}

static void add_range(struct list *ranges, int64_t first, int64_t last)
{
    if (ranges->count < MAX_RANGES)
        list_add(ranges, first == last ? format("%ld", first) : format("%ld-%ld", first, last));
    else if (ranges->count == MAX_RANGES)
        list_add(ranges, "...");
}

/* Of members that are sorted, and all have ranks. */
static const char *ranges_of(struct list members)
{
    struct list ranges = {0};
    int64_t first = ((const struct member *)members.items[0])->rank;
    int64_t last = first;
    EACH (const struct member, member, members) {
        if (member->rank > last + 1) {
            add_range(&ranges, first, last);
            first = member->rank;
        }
        last = member->rank;
    }
    add_range(&ranges, first, last);
    return format("rank%s %s%s", ranges.count == 1 && first == last ? "" : "s", join(ranges, ", "),
                  ranges.count > MAX_RANGES ? format(" (%zu in all)", members.count) : "");
}

const char *name_members(struct list members)
{
    struct list ranked = {0};
    struct list hosts = {0};
    struct list files = {0};
    struct list parts = {0};
    EACH (const struct member, member, members) {
        list_add(&ranked, member->ranks ? member : NULL);
        list_add(&files, member->ranks   ? NULL
                         : member->trace ? path_basename(member->trace)
                                         : "outside the ranks");
        if (member->ranks && member->trace && hosts.count <= MAX_NAMED)
            list_add_text_once(&hosts, member->host);
    }
    list_sort(&ranked, compare_members);
    if (ranked.count)
        list_add(&parts, hosts.count && hosts.count <= MAX_NAMED
                             ? format("%s on %s", ranges_of(ranked), join(hosts, ", "))
                             : ranges_of(ranked));
    if (files.count)
        list_add(&parts, files.count <= MAX_NAMED
                             ? join(files, ", ")
                             : format("%s and %zu more traces", (const char *)files.items[0],
                                      files.count - 1));
    return join(parts, " and ");
}

struct vote {
    const struct trait *trait;
    size_t fine, all;
};

static bool fared_well(const struct profile *profile)
{
    return !profile->failure && !profile->findings.count && !profile->unseen;
}

/* For each subject, the value that most of the ranks that fared well have; or else most of all. */
static struct table usual_traits(struct list kinds)
{
    struct table votes = {0};
    struct table usual = {0};
    EACH (const struct kind, kind, kinds) {
        EACH (const struct trait, trait, kind->profile.traits) {
            const char *key = format("%s\n%s", trait->subject, trait->value);
            struct vote *vote = table_get(&votes, key);
            if (!vote)
                table_set(&votes, key, vote = NEW(struct vote, .trait = trait));
            vote->all += kind->members.count;
            vote->fine += fared_well(&kind->profile) ? kind->members.count : 0;
            const struct vote *best = table_get(&usual, trait->subject);
            if (!best || vote->fine > best->fine ||
                (vote->fine == best->fine && vote->all > best->all))
                table_set(&usual, trait->subject, vote);
        }
    }
    return usual;
}

/* What a rank did not load says little: ranks do different work, and end at different times. */
static const char *describe_kind(const struct kind *kind, const struct table *usual,
                                 bool most_have_cuda)
{
    const struct profile *profile = &kind->profile;
    struct list parts = {0};
    struct list families = {0};
    EACH (const struct trait, trait, profile->traits) {
        const struct vote *vote = table_get(usual, trait->subject);
        if (equal(vote->trait->value, trait->value) || list_has_text(families, trait->family))
            continue;
        list_add(&families, trait->family);
        list_add(&parts, format("%s, where others have %s", trait->text, vote->trait->value));
    }
    list_add(&parts, most_have_cuda && !profile->has_cuda ? "loaded no CUDA library" : NULL);
    list_add(&parts, profile->failure);
    EACH (const char, identity, profile->findings)
        list_add_text_once(&parts, text_slice(identity, strcspn(identity, "\n")));
    list_add(&parts, profile->unseen);
    return parts.count ? join(parts, "; ") : NULL;
}

static int largest_first(const void *a, const void *b)
{
    const struct group *first = a;
    const struct group *second = b;
    if (first->members.count != second->members.count)
        return first->members.count > second->members.count ? -1 : 1;
    return compare_members(first->members.items[0], second->members.items[0]);
}

static void find_gaps(struct ranks *fleet)
{
    struct list absent = {0};
    struct list twice = {0};
    const struct member *previous = NULL;
    int64_t next = 0;
    int64_t size = 0;
    EACH (const struct member, member, fleet->members) {
        if (!member->ranks)
            break;
        if (member->rank > next)
            add_range(&absent, next, member->rank - 1);
        list_add(&twice, previous && previous->rank == member->rank ? member : NULL);
        size = member->ranks > size ? member->ranks : size;
        next = member->rank + 1;
        previous = member;
    }
    if (next < size)
        add_range(&absent, next, size - 1);
    /* One trace holds only the ranks of its own machine. */
    if (absent.count && previous->trace) {
        list_add(&fleet->gaps,
                 format("of %ld ranks, these left no trace: %s", size, join(absent, ", ")));
        fleet->verdict = fleet->verdict == VERDICT_FAULT ? VERDICT_FAULT : VERDICT_UNKNOWN;
    }
    if (twice.count)
        list_add(&fleet->gaps, format("there is more than one of %s, as after a restart or from "
                                      "another job",
                                      ranges_of(twice)));
}

static size_t count_hosts(struct list members)
{
    struct table hosts = {0};
    EACH (const struct member, member, members)
        if (member->host)
            table_set(&hosts, member->host, member);
    return hosts.count;
}

/* A launcher that died before it had ranks, or what is left of an earlier job, numbers its own. */
static const char *set_other_jobs_apart(struct list members)
{
    const struct member *latest = NULL;
    size_t count = 0;
    EACH (const struct member, member, members)
        latest = member->ranks && (!latest || member->started > latest->started) ? member : latest;
    int64_t size = latest ? latest->ranks : 0;
    EACH (struct member, member, members) {
        if (member->trace && member->ranks && member->ranks != size) {
            member->ranks = 0;
            count++;
        }
    }
    return count ? format("the latest job has %ld ranks; those of a launcher or a job with another "
                          "number are named by their files",
                          size)
                 : NULL;
}

struct ranks fold_ranks(struct list members)
{
    /* No launcher gives such a rank, and counting on from it could overflow. */
    EACH (struct member, member, members)
        if (member->rank < 0 || member->rank >= member->ranks)
            member->ranks = 0;
    const char *other_jobs = set_other_jobs_apart(members);
    list_sort(&members, compare_members);
    struct ranks fleet = {.members = members, .hosts = count_hosts(members)};
    struct list kinds = kinds_of(members);
    struct table usual = usual_traits(kinds);
    struct table by_description = {0};
    size_t with_cuda = 0;
    bool has_any_rank = members.count && ((const struct member *)members.items[0])->ranks;
    EACH (const struct kind, kind, kinds)
        with_cuda += kind->profile.has_cuda ? kind->members.count : 0;
    EACH (const struct kind, kind, kinds) {
        const char *odd = describe_kind(
            kind, &usual,
            with_cuda * 2 >= members.count &&
                (((const struct member *)kind->members.items[0])->ranks || !has_any_rank));
        struct group *group = table_get(&by_description, or_else(odd, ""));
        if (!group) {
            list_add(&fleet.groups, group = NEW(struct group, .description = or_else(odd, "fine"),
                                                .is_fine = !odd));
            table_set(&by_description, or_else(odd, ""), group);
        }
        list_add_all(&group->members, kind->members);
        if (fleet.verdict != VERDICT_FAULT && kind->profile.verdict != VERDICT_CLEAN)
            fleet.verdict = kind->profile.verdict;
    }
    EACH (struct group, group, fleet.groups) {
        list_sort(&group->members, compare_members);
        group->name = name_members(group->members);
    }
    list_sort(&fleet.groups, largest_first);
    find_gaps(&fleet);
    list_add(&fleet.gaps, other_jobs);
    return fleet;
}

struct list shared_findings(struct list members)
{
    struct list kinds = kinds_of(members);
    struct table by_identity = {0};
    struct list shared = {0};
    /* Those of ranks that have a cause come first, since only so many can be shown. */
    for (int has_cause = 1; has_cause >= 0; has_cause--) {
        EACH (const struct kind, kind, kinds) {
            if ((kind->profile.verdict == VERDICT_FAULT) != has_cause)
                continue;
            EACH (const char, identity, kind->profile.findings) {
                struct shared_finding *finding = table_get(&by_identity, identity);
                if (!finding) {
                    list_add(&shared, finding = NEW(struct shared_finding, .identity = identity));
                    table_set(&by_identity, identity, finding);
                }
                list_add_all(&finding->members, kind->members);
            }
        }
    }
    return shared;
}
