#include "unit.h"

#include "loader/replay.h"

static struct disk disk;

static struct file *add_file(const char *path)
{
    struct file *file = NEW(struct file, .path = path, .real = path, .soname = path_basename(path));
    table_set(&disk.files, path, file);
    return file;
}

static int set_up_disk(void **state)
{
    (void)state;
    disk = (struct disk){.host = NEW(struct host, .system_dirs = split("/system", ":"))};
    LIST(const char) dirs = split("/rpath /variable /runpath /cached /system /cwd", " ");
    EACH (const char, dir, dirs)
        add_file(path_join(dir, "libx.so"));
    table_set(&disk.cache, "libx.so", "/cached/libx.so");
    return 0;
}

static const char *winner(const char *library_path, const struct requester *requester)
{
    struct search search = {.disk = &disk, .library_path = library_path, .cwd = "/cwd"};
    const struct file *file = search_find(&search, requester, "libx.so").file;
    return file ? path_dirname(file->path) : "nothing";
}

#define REQUESTER(...)                                                                             \
    NEW(struct requester, NEW(struct file, .path = "/lib/librequester.so", __VA_ARGS__), NULL)

TEST(rpath_beats_the_variable_which_beats_runpath)
{
    assert_string_equal(winner("/variable", REQUESTER(.rpath = "/rpath")), "/rpath");
    assert_string_equal(winner("/variable", REQUESTER(.runpath = "/runpath")), "/variable");
    assert_string_equal(winner(NULL, REQUESTER(.runpath = "/runpath")), "/runpath");
    assert_string_equal(winner(NULL, REQUESTER(.rpath = "/rpath", .runpath = "/other")), "/cached");
}

TEST(only_rpath_is_inherited)
{
    struct requester *child = REQUESTER(.soname = "child");
    child->needed_by = REQUESTER(.rpath = "/rpath");
    assert_string_equal(winner(NULL, child), "/rpath");
    child->needed_by = REQUESTER(.runpath = "/runpath");
    assert_string_equal(winner(NULL, child), "/cached");
}

TEST(origin_and_empty_entries_are_expanded)
{
    table_set(&disk.dirs, "/lib/../rpath", NEW(struct directory, "/lib/../rpath", "/rpath"));
    assert_string_equal(winner(NULL, REQUESTER(.rpath = "${ORIGIN}/../rpath/")), "/rpath");
    assert_string_equal(winner("/none:", NULL), "/cwd");
    assert_string_equal(winner("", NULL), "/cached");
}

TEST(another_elf_class_is_skipped_but_damage_stops_the_search)
{
    struct file *file = disk_file(&disk, "/variable/libx.so");
    file->problem = "it is empty";
    assert_string_equal(winner("/variable", NULL), "/variable");
    file->passed_over = true;
    assert_string_equal(winner("/variable", NULL), "/cached");
}

TEST(a_replay_names_the_deepest_failure_and_loads_nothing)
{
    struct search search = {.disk = &disk};
    struct loaded loaded = {0};
    list_add(&add_file("/system/libtop.so")->needed, "libmiddle.so");
    list_add(&add_file("/system/libmiddle.so")->needed, "libbottom.so");
    struct replay replay = replay_load(&search, &loaded, NULL, "libtop.so");
    assert_string_equal(replay.failed_name, "libbottom.so");
    assert_string_equal(replay.failed_requester->file->path, "/system/libmiddle.so");
    assert_int_equal(loaded.requesters.count, 0);

    /* Once loaded by its path, a library answers to its soname; a cycle ends there too. */
    list_add(&add_file("/elsewhere/libbottom.so")->needed, "libbottom.so");
    assert_non_null(replay_load(&search, &loaded, NULL, "/elsewhere/libbottom.so").library);
    assert_non_null(replay_load(&search, &loaded, NULL, "libtop.so").library);
    assert_int_equal(loaded.requesters.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(rpath_beats_the_variable_which_beats_runpath, set_up_disk),
        cmocka_unit_test_setup(only_rpath_is_inherited, set_up_disk),
        cmocka_unit_test_setup(origin_and_empty_entries_are_expanded, set_up_disk),
        cmocka_unit_test_setup(another_elf_class_is_skipped_but_damage_stops_the_search,
                               set_up_disk),
        cmocka_unit_test_setup(a_replay_names_the_deepest_failure_and_loads_nothing, set_up_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
