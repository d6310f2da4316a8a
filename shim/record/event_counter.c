#include "record/event_counter.h"

#include <stdatomic.h>

#include "record/stream.h"

enum {
    CAPACITY = 16384,
    RESERVED_FOR_CALLS = 4096, /* so that loader events cannot fill the table */
    BUCKET_COUNT = 512,
    MAX_LOADER_REPEATS_WRITTEN = 8,
};

struct counter {
    uint64_t hash;
    _Atomic uint64_t count;
    _Atomic uint64_t written;
    unsigned next_key;
};

LARGE_TABLE static struct counter counters[CAPACITY + 1]; /* indexed by key, from 1 */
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
        for (unsigned key = head; key; key = counters[key].next_key)
            if (counters[key].hash == hash)
                return key;
        if (!added)
            added = allocate(limit);
        if (!added)
            return 0;
        counters[added].hash = hash;
        counters[added].next_key = head;
    } while (!atomic_compare_exchange_strong(bucket, &head, added));
    return added;
}

static void write_count(unsigned key, uint64_t count)
{
    struct event event;
    counters[key].written = count;
    event_begin(&event, "count");
    event_number(&event, "key", key);
    event_number(&event, "count", (int64_t)count);
    event_write(&event);
}

struct occurrence event_counter_add(enum counter_kind kind, uint64_t hash)
{
    bool is_call = kind == COUNTER_CALL;
    unsigned key = find_or_add(hash, is_call ? CAPACITY : CAPACITY - RESERVED_FOR_CALLS);
    if (!key) {
        if (is_call)
            stream_count_loss();
        return (struct occurrence){.write = !is_call};
    }
    uint64_t count = ++counters[key].count;
    bool write = count <= (is_call ? 1 : MAX_LOADER_REPEATS_WRITTEN);
    if (write)
        counters[key].written = count;
    else if ((count & (count - 1)) == 0)
        write_count(key, count);
    return (struct occurrence){.key = key, .write = write, .is_first = count == 1};
}

void event_counter_flush(void)
{
    for (unsigned key = 1; key <= used; key++) {
        uint64_t count = counters[key].count;
        if (count > counters[key].written)
            write_count(key, count);
    }
}

void event_counter_reset(void)
{
    for (unsigned key = 1; key <= used; key++)
        counters[key].count = counters[key].written = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        buckets[i] = 0;
    used = 0;
}
