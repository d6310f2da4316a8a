#include "record/event_counter.h"

#include <stdatomic.h>

#include "record/stream.h"

enum {
    CAPACITY = 16384,
    KEPT_FOR_CALLS = 4096, /* so that a program with very many libraries cannot crowd them out */
    BUCKET_COUNT = 512,
    LOADER_EVENTS_IN_FULL = 8,
};

struct tally {
    uint64_t hash;
    _Atomic uint64_t count;
    _Atomic uint64_t written;
    unsigned next_key;
};

LARGE_TABLE static struct tally tallies[CAPACITY + 1]; /* by key, from 1 */
static atomic_uint used;
static atomic_uint buckets[BUCKET_COUNT];

static unsigned allocate(unsigned limit)
{
    unsigned count = used;
    while (count < limit)
        if (atomic_compare_exchange_weak(&used, &count, count + 1))
            return count + 1;
    return 0;
}

static unsigned find_or_add(uint64_t hash, unsigned limit)
{
    atomic_uint *bucket = &buckets[hash % BUCKET_COUNT];
    unsigned head = *bucket;
    unsigned added = 0;
    do {
        for (unsigned key = head; key; key = tallies[key].next_key)
            if (tallies[key].hash == hash)
                return key;
        if (!added)
            added = allocate(limit);
        if (!added)
            return 0;
        tallies[added].hash = hash;
        tallies[added].next_key = head;
    } while (!atomic_compare_exchange_strong(bucket, &head, added));
    return added;
}

static void write_count(unsigned key, uint64_t count)
{
    struct event event;
    tallies[key].written = count;
    event_begin(&event, "count");
    event_number(&event, "key", key);
    event_number(&event, "count", (int64_t)count);
    event_write(&event);
}

struct occurrence tally_count(enum tally_kind kind, uint64_t hash)
{
    bool is_call = kind == TALLY_CALL;
    unsigned key = find_or_add(hash, is_call ? CAPACITY : CAPACITY - KEPT_FOR_CALLS);
    if (!key) {
        if (is_call)
            stream_count_loss();
        return (struct occurrence){.write = !is_call};
    }
    uint64_t count = ++tallies[key].count;
    bool write = count <= (is_call ? 1 : LOADER_EVENTS_IN_FULL);
    if (write)
        tallies[key].written = count;
    else if ((count & (count - 1)) == 0)
        write_count(key, count);
    return (struct occurrence){.key = key, .write = write, .is_first = count == 1};
}

void tally_flush(void)
{
    for (unsigned key = 1; key <= used; key++) {
        uint64_t count = tallies[key].count;
        if (count > tallies[key].written)
            write_count(key, count);
    }
}

void tally_reset(void)
{
    for (unsigned key = 1; key <= used; key++)
        tallies[key].count = tallies[key].written = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        buckets[i] = 0;
    used = 0;
}
