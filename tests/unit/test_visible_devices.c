/* CUDA_VISIBLE_DEVICES, on a host with four GPUs. */
#include "unit.h"

#include "analysis/visible_gpus.h"
#include "base/arena.h"
#include "base/text.h"

static struct host four_gpus(void)
{
    return (struct host){.gpu_nodes = 4,
                         .kernel_module = "575.57.08",
                         .matched_uuids = split("GPU-aa GPU-bb", " "),
                         .unmatched_uuids = split("GPU-ff", " ")};
}

TEST(what_each_value_leaves_and_how_to_repair_it)
{
    static const struct {
        const char *value;
        size_t count;
        enum list_fault fault;
        const char *repair;
    } rows[] = {
        {"2,1", 2, LIST_IS_VALID, NULL},
        {" 0, +1 ,", 2, LIST_IS_VALID, NULL},
        {"GPU-aa,GPU-bb", 2, LIST_IS_VALID, NULL},
        {"MIG-1", 1, LIST_IS_VALID, NULL},
        {"", 0, LIST_IS_EMPTY, NULL},
        {" ", 0, ENTRY_IS_MALFORMED, NULL},
        {"-1", 0, ENTRY_IS_MALFORMED, NULL},
        {"0,2,-1,1", 2, ENTRY_IS_MALFORMED, NULL},
        {"all", 0, ENTRY_IS_MALFORMED, NULL},
        {"cuda", 0, ENTRY_IS_MALFORMED, NULL},
        {"99999999999", 0, ENTRY_IS_MALFORMED, NULL},
        {"\"0,1\"", 0, ENTRY_IS_MALFORMED, "0,1"},
        {"'3'", 0, ENTRY_IS_MALFORMED, "3"},
        {"[0, 1]", 0, ENTRY_IS_MALFORMED, "0,1"},
        {"cuda:1", 0, ENTRY_IS_MALFORMED, "1"},
        {"cuda:7", 0, ENTRY_IS_MALFORMED, NULL},
        {"device=GPU-aa", 0, ENTRY_IS_MALFORMED, "GPU-aa"},
        {"\"GPU-ff\"", 0, ENTRY_IS_MALFORMED, NULL},
        {",0", 0, ENTRY_IS_MALFORMED, "0"},
        {"0,,1", 1, ENTRY_IS_MALFORMED, "0,1"},
        {"0 1", 1, ENTRY_IS_PARTLY_READ, "0,1"},
        {"1-3", 1, ENTRY_IS_PARTLY_READ, "1,2,3"},
        {"0-999999999", 1, ENTRY_IS_PARTLY_READ, NULL},
        {"0,1,00", 0, ENTRY_IS_REPEATED, "0,1"},
        {"GPU-aa,GPU-aa", 0, ENTRY_IS_REPEATED, "GPU-aa"},
        {"4", 0, ENTRY_IS_PAST_THE_COUNT, NULL},
        {"0,4,1", 1, ENTRY_IS_PAST_THE_COUNT, NULL},
        {"GPU-aa,GPU-ff,GPU-bb", 1, ENTRY_MATCHES_NO_GPU, NULL},
    };
    struct host host = four_gpus();
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct visible_gpus got = visible_gpus_for(rows[i].value, &host, (struct optional){0});
        assert_string_equal(format("%s: %zu %d %s", rows[i].value, got.entries.count, got.fault,
                                   or_else(working_repair_of(got, &host), "")),
                            format("%s: %zu %d %s", rows[i].value, rows[i].count, rows[i].fault,
                                   or_else(rows[i].repair, "")));
    }
}

TEST(the_drivers_count_blames_only_an_entry_that_could_not_be_checked)
{
    struct host host = four_gpus();
    struct optional none = {true, 0};
    struct optional one = {true, 1};
    assert_true(visible_gpus_for("MIG-1", &host, none).is_presumed);
    assert_string_equal(visible_gpus_for("GPU-aa,GPU-cc", &host, one).faulty->text, "GPU-cc");
    assert_int_equal(visible_gpus_for("GPU-aa", &host, none).fault, LIST_IS_VALID);
    assert_int_equal(visible_gpus_for("3", &host, none).fault, LIST_IS_VALID);
    assert_int_equal(visible_gpus_for("MIG-1", &host, one).fault, LIST_IS_VALID);
    assert_int_equal(visible_gpus_for("MIG-1", &(struct host){0}, none).fault, LIST_IS_VALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_each_value_leaves_and_how_to_repair_it),
        cmocka_unit_test(the_drivers_count_blames_only_an_entry_that_could_not_be_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
