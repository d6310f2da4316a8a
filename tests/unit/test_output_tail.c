#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "events.h"
#include "events/output_tail.h"
#include "output_files.h"

enum { CAPACITY = RING_BEGINNING_SIZE + RING_END_SIZE, LONGEST = 4 * CAPACITY };

static char dir[] = "/tmp/cudawhy-unit-XXXXXX";
static struct stream stream;
static char written[LONGEST];

static const char *put(const char *suffix, const void *bytes, size_t size)
{
    const char *path = format("%s%s", stream.path, suffix);
    unlink(path);
    FILE *out = fopen(path, "w");
    assert_int_equal(fwrite(bytes, 1, size, out), size);
    fclose(out);
    return path;
}

/* The first `appended` bytes of `written` go to the plain file, and the next `total` to a ring. */
static const char *put_both(size_t appended, size_t total)
{
    struct output_ring *ring = arena_allocate(sizeof *ring);
    ring->total = total;
    for (size_t i = 0; i < total; i++)
        *(i < RING_BEGINNING_SIZE ? &ring->beginning[i] : &ring->end[i % RING_END_SIZE]) =
            written[appended + i];
    put(STDERR_SUFFIX, written, appended);
    return put(STDERR_SUFFIX RING_SUFFIX, ring, sizeof *ring);
}

static void assert_is_written(struct bytes bytes, size_t start, size_t size)
{
    assert_int_equal(bytes.size, size);
    assert_memory_equal(bytes.start, written + start, size);
}

TEST(each_channel_has_its_own_file)
{
    put(EXCEPTION_SUFFIX, written, 9);
    assert_is_written(output_tail_of(&stream, CHANNEL_EXCEPTION).bytes, 0, 9);
    assert_int_equal(output_tail_of(&stream, CHANNEL_STDOUT).bytes.size, 0);
    assert_int_equal(output_tail_of(&(struct stream){0}, CHANNEL_EXCEPTION).bytes.size, 0);
}

TEST(output_that_fits_is_whole)
{
    const size_t totals[] = {0, 1, RING_BEGINNING_SIZE, RING_END_SIZE, RING_END_SIZE + 1, CAPACITY};
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        put_both(100, totals[i]);
        struct output_tail tail = output_tail_of(&stream, CHANNEL_STDERR);
        assert_false(tail.is_cut);
        assert_is_written(tail.bytes, 0, 100 + totals[i]);
    }
}

TEST(longer_output_keeps_both_ends)
{
    const size_t totals[] = {CAPACITY + 1, 2UL * RING_END_SIZE, 3UL * CAPACITY + 77};
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        put_both(100, totals[i]);
        struct output_tail tail = output_tail_of(&stream, CHANNEL_STDERR);
        assert_true(tail.is_cut);
        assert_is_written(tail.beginning, 0, 100 + RING_BEGINNING_SIZE);
        assert_is_written(tail.bytes, 100 + totals[i] - RING_END_SIZE, RING_END_SIZE);
    }
}

TEST(a_ring_that_was_still_being_created_is_ignored)
{
    put(STDERR_SUFFIX, written, 100);
    put(STDERR_SUFFIX RING_SUFFIX, written, 4096);
    assert_is_written(output_tail_of(&stream, CHANNEL_STDERR).bytes, 0, 100);
}

TEST(after_a_loss_there_is_no_end)
{
    chmod(put_both(100, 50), EVENTS_MODE_AFTER_LOSS);
    struct output_tail tail = output_tail_of(&stream, CHANNEL_STDERR);
    assert_true(tail.is_cut && !tail.bytes.size);
    assert_is_written(tail.beginning, 0, 150);
}

TEST(a_loss_before_the_ring_leaves_the_end)
{
    put_both(100, 50);
    chmod(put(STDERR_SUFFIX, written, 100), EVENTS_MODE_AFTER_LOSS);
    assert_is_written(output_tail_of(&stream, CHANNEL_STDERR).bytes, 0, 150);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_channel_has_its_own_file),
        cmocka_unit_test(output_that_fits_is_whole),
        cmocka_unit_test(longer_output_keeps_both_ends),
        cmocka_unit_test(a_ring_that_was_still_being_created_is_ignored),
        cmocka_unit_test(after_a_loss_there_is_no_end),
        cmocka_unit_test(a_loss_before_the_ring_leaves_the_end),
    };
    for (size_t i = 0; i < sizeof written; i++)
        written[i] = (char)random_below(256);
    if (!mkdtemp(dir))
        return 1;
    stream.path = format("%s/host-1-1" EVENTS_SUFFIX, dir);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    const char *const suffixes[] = {EXCEPTION_SUFFIX, STDERR_SUFFIX, STDERR_SUFFIX RING_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        unlink(format("%s%s", stream.path, suffixes[i]));
    rmdir(dir);
    return failures;
}
