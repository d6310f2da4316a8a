#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/fs.h"
#include "packages/markers.h"
#include "packages/packages.h"
#include "packages/requirements.h"
#include "packages/sha256.h"
#include "this_cpu.h"

#define ABC_IN_HEX "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define ABC_IN_BASE64 "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0"

static const char *scratch;

static int make_scratch(void **state)
{
    (void)state;
    char *dir = mkdtemp(format("%s/cudawhy-XXXXXX", or_else(getenv("TMPDIR"), "/tmp")));
    scratch = dir ? real_path(dir) : NULL;
    return !scratch;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_scratch(void **state)
{
    (void)state;
    return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static const char *write_scratch_file(const char *name, const char *text)
{
    const char *path = path_join(scratch, name);
    mkdir(path_dirname(path), 0700);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path;
}

static const char *normalized(const struct requirement *requirement)
{
    LIST(const char) texts = {0};
    keep_requirement(&texts, requirement);
    return join(texts, " ");
}

TEST(wheel_requirements_are_normalized)
{
    assert_string_equal(normalized(parse_wheel_requirement(" A_b.c[x] (>= 1.2, <2)")),
                        "a-b-c>=1.2,<2");
    assert_string_equal(normalized(parse_wheel_requirement("a===1+cu121; os_name=='x'")),
                        "a==1+cu121");
    assert_string_equal(normalized(parse_wheel_requirement("a!=2.*,~=1.0")), "a!=2.*,~=1.0");
    assert_string_equal(normalized(parse_wheel_requirement("nvidia-a @ https://me:key@a/;1")),
                        "nvidia-a");
    assert_string_equal(normalized(parse_wheel_requirement("numpy")), "");
}

TEST(conda_requirements_are_normalized)
{
    assert_string_equal(normalized(parse_conda_requirement("a >=9.1,<10.0a0")), "a>=9.1,<10.0a0");
    assert_string_equal(normalized(parse_conda_requirement("a 12*")), "a==12.*");
    assert_string_equal(normalized(parse_conda_requirement("a=12.1")), "a==12.1.*");
    assert_string_equal(normalized(parse_conda_requirement("a 12.9 h1_0")), "a==12.9");
    assert_string_equal(normalized(parse_conda_requirement("a 9.2|9.2.*")), "a==9.2.*");
    assert_string_equal(normalized(parse_conda_requirement("cudnn 8.*|9.*")), "cudnn");
    assert_string_equal(normalized(parse_conda_requirement("nccl * cuda*")), "nccl");
}

TEST(system_requirements_are_normalized)
{
    assert_string_equal(normalized(parse_system_requirement(" g++:any (>> 4:12~b-3)")),
                        "g++>12~b-3");
    assert_string_equal(normalized(parse_system_requirement("a(x86-64) =1-2.el9")), "a==1-2.el9");
    assert_null(parse_system_requirement("rpmlib(FileDigests) <=4.6"));
    assert_null(parse_system_requirement("libcuda.so.1()(64bit) "));
    assert_null(parse_system_requirement("libcuda1 (>= 1) | b"));
}

TEST(cuda_packages_are_told_from_lookalikes)
{
    LIST(const char) cuda_packages =
        split("nvidia-cudnn-cu12 cuda-version libcudnn9-cuda-12 libcublas-12-8 "
              "libnccl2 nccl cudatoolkit libcuda1 libnvidia-compute-535",
              " ");
    LIST(const char) others = split("libcurl4 libcups2 ncurses numpy cupy lib cudawhy", " ");
    EACH (const char, name, cuda_packages)
        assert_true(is_cuda_package(name));
    EACH (const char, name, others)
        assert_false(is_cuda_package(name));
}

static int major_of(const char *versions)
{
    return only_major_allowed(parse_conda_requirement(format("cuda-version %s", versions)));
}

TEST(a_range_names_a_cuda_only_if_it_allows_no_other)
{
    assert_int_equal(major_of("12.*"), 12);
    assert_int_equal(major_of(">=12,<13.0a0"), 12);
    assert_int_equal(major_of(">=12.9,<12.10.0a0"), 12);
    assert_int_equal(major_of(">=11.8,<13"), 0);
    assert_int_equal(major_of(">=12"), 0);
    assert_int_equal(major_of("<13"), 0);
}

static bool holds(const char *marker)
{
    return marker_holds(marker, (struct marker_environment){"3.11", "with-cuda"});
}

TEST(markers_are_evaluated_for_linux_on_this_cpu)
{
    assert_true(holds("platform_machine == '" CPU_NAME "' and \"inu\" in sys_platform"));
    assert_false(holds("platform_machine not in 'aarch64 x86_64'"));
    assert_true(holds("os_name == 'nt' and os_name == 'nt' or os_name != 'nt'"));
    assert_false(holds("os_name == 'nt' and (os_name == 'nt' or os_name != 'nt') "));
    assert_true(holds("extra == 'With_CUDA'"));
    assert_false(holds("extra == 'other'"));
}

TEST(python_versions_compare_as_numbers)
{
    assert_true(holds("python_version > '3.9' and '3.12' > python_version"));
    assert_true(holds("python_full_version == '3.11.*' and python_version ~= '3.8'"));
    assert_false(holds("python_version < '3.11' or python_full_version >= '3.12.1'"));
    assert_false(holds("python_version != '3.11' or python_version ~= '3.8.1'"));
}

TEST(a_marker_that_cannot_be_evaluated_is_true)
{
    assert_true(holds("python_full_version < '3.11.4' and platform_release < '1'"));
    assert_true(marker_holds("python_version < '2'", (struct marker_environment){NULL, ""}));
    assert_true(holds("(os_name == 'nt'"));
    assert_true(holds("os_name == 'nt' what"));
    assert_true(holds(memset(arena_allocate(1000001), '(', 1000000)));
}

TEST(sha256_agrees_with_the_standards_example)
{
    assert_string_equal(sha256_of_file(write_scratch_file("abc", "abc")), ABC_IN_HEX);
    assert_string_equal(sha256_from_text(ABC_IN_BASE64), ABC_IN_HEX);
    assert_null(sha256_from_text("x"));
    assert_null(sha256_of_file(scratch));
}

TEST(the_tool_is_the_one_that_made_the_environment)
{
    assert_null(conda_tool_of(scratch));
    write_scratch_file("conda-meta/history",
                       "==> 1 <==\n# cmd: /opt/conda/bin/mamba create -n a\n");
    assert_string_equal(conda_tool_of(scratch), "mamba");
    write_scratch_file("conda-meta/history",
                       "# cmd: /micromamba/bin/conda create mamba\n# cmd: mamba install\n");
    assert_null(conda_tool_of(scratch));
}

static const char *damaged(const char *text)
{
    static const char bytes[] = "\"'\\,;:[]{}()|*=<>!~@./- \n\r09\xff";
    char *copy = format("%s", text);
    for (size_t edits = random_below(6); edits && *copy; edits--) {
        char *at = copy + random_below(strlen(copy));
        if (random_below(2))
            *at = bytes[random_below(sizeof bytes)];
        else
            memmove(at, at + 1, strlen(at));
    }
    return random_below(4) ? copy : copy + random_below(strlen(copy) + 1);
}

static void assert_well_formed(LIST(const char) requirements)
{
    EACH (const char, requirement, requirements)
        assert_null(strpbrk(requirement, " \n\"'[]();|@"));
}

TEST(damaged_records_give_only_well_formed_facts)
{
    const char *path = write_scratch_file("lib/libcudnn.so.9", "abc");
    size_t shared_paths = 0;
    for (int round = 0; round < 1500; round++) {
        write_scratch_file(
            "a-1.dist-info/RECORD",
            damaged("\"lib/libcudnn.so.9\",sha256=" ABC_IN_BASE64 ",3\r\n../../../../b.so,,\n"));
        write_scratch_file(
            "a-1.dist-info/METADATA",
            damaged("Requires-Dist: a[x,y] (>=1,!=2.*)\nRequires-Dist: a[x]; extra == 'y'\n"
                    "Requires-Dist: nvidia-b @ c ; (extra=='x' or python_version not in '3')\n"));
        write_scratch_file(
            "conda-meta/b-2-0.json",
            damaged("{\"depends\":[\"cuda-version >=12,<13 0\",\"c 1|1.*\"],\"constrains\":[1],"
                    "\"files\":[\"lib/libcudnn.so.9\",\"\\u00e9/c.so\"],\"paths\":[{\"_path\":"
                    "\"lib/libcudnn.so.9\",\"sha256\":\"0\",\"size_in_bytes\":3}]}"));
        struct packages packages = {0};
        struct file file = {.path = path, .real = path, .size = 3};
        LIST(struct file) files = {0};
        list_add(&files, &file);
        find_package(&packages, &file);
        assert_true(!file.package || is_one_of(file.package, "a b"));
        shared_paths += file.other_owners.count;
        LIST(struct package) records =
            describe_packages(&packages, files, split(scratch, ""), true);
        EACH (const struct package, package, records) {
            assert_well_formed(package->requires);
            assert_well_formed(package->optional);
        }
    }
    assert_true(shared_paths > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wheel_requirements_are_normalized),
        cmocka_unit_test(conda_requirements_are_normalized),
        cmocka_unit_test(system_requirements_are_normalized),
        cmocka_unit_test(cuda_packages_are_told_from_lookalikes),
        cmocka_unit_test(a_range_names_a_cuda_only_if_it_allows_no_other),
        cmocka_unit_test(markers_are_evaluated_for_linux_on_this_cpu),
        cmocka_unit_test(python_versions_compare_as_numbers),
        cmocka_unit_test(a_marker_that_cannot_be_evaluated_is_true),
        cmocka_unit_test(sha256_agrees_with_the_standards_example),
        cmocka_unit_test(the_tool_is_the_one_that_made_the_environment),
        cmocka_unit_test(damaged_records_give_only_well_formed_facts),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
