/* The samples are what the programs in tests/fuzz/capture_output.py printed. */
#include "unit.h"

#include <string.h>

#include "os/fs.h"
#include "output/excerpts.h"
#include "output/library_logs.h"
#include "output/reader.h"
#include "output/tool_errors.h"

#define NO_MEMORY "*RuntimeError(user)[cuda]"
#define BAD_BATCH NO_MEMORY " *ValueError(user)"
#define CHAIN BAD_BATCH " *KeyError(user)"
#define GROUP BAD_BATCH " *TypeError *ZeroDivisionError(user) *ExceptionGroup *ExceptionGroup(user)"
#define TESTS "*FileNotFoundError(user) *AssertionError(user)[gpu] " CHAIN

#define HEADING "Traceback (most recent call last):\n"
#define AT_TOP HEADING "  File \"/a/job.py\", line 9, in <module>\n    main()\n"
#define IN_MAIN HEADING "  File \"/a/job.py\", line 5, in main\n    step()\n"
#define IN_PACKAGE "  File \"/env/lib/python3.11/site-packages/lib/core.py\", line 2, in run\n"
#define NOT_FOUND "libcuda.so.1: cannot open shared object file: No such file or directory"

static struct printed_bytes printed(const char *text)
{
    return (struct printed_bytes){.bytes = {text, strlen(text)}};
}

static const char *sample(const char *name)
{
    const char *text = read_file(format("tests/fuzz/seeds/output/%s", name), NULL);
    assert_non_null(text);
    return text;
}

static struct process_output failed(const char *text)
{
    return (struct process_output){
        .standard_error = printed(text), .kept = KEEP_LAST_EXCEPTION, .ending = ENDING_STATUS_ONE};
}

/* For each record: "*" if it is final, its type or kind, (its origin), [its mentions], and "?" if
 * it is incomplete. */
static const char *outline(struct process_output process)
{
    LIST(const char) parts = {0};
    LIST(struct output) records = read_process_output(&process);
    EACH (const struct output, record, records) {
        const char *origin = or_else(record->package, record->raised_in);
        list_add(&parts,
                 format("%s%s%s%s%s", record->is_final ? "*" : "",
                        or_else(record->exception, record->kind),
                        origin ? format("(%s)", origin) : "",
                        record->mentions.count ? format("[%s]", join(record->mentions, ",")) : "",
                        record->is_incomplete ? "?" : ""));
    }
    return join(parts, " ");
}

static const char *texts(struct process_output process)
{
    LIST(const char) parts = {0};
    LIST(struct output) records = read_process_output(&process);
    EACH (const struct output, record, records)
        list_add(&parts, record->text);
    return join(parts, "|");
}

static const char *ended(const char *text, enum ending ending)
{
    struct process_output process = failed(text);
    process.ending = ending;
    return outline(process);
}

static const char *repeated(const char *pattern, int count)
{
    LIST(const char) parts = {0};
    for (int i = 0; i < count; i++)
        list_add(&parts, format(pattern, i));
    return join(parts, "");
}

TEST(each_sample_gives_its_chain_root_first)
{
    static const char *const rows[][2] = {
        {"chain-3.9 chain-3.10 chain-3.11 chain-3.12 chain-3.13 chain-3.14 ipython", CHAIN},
        {"group-3.11 group-3.14", GROUP},
        {"syntax-3.9 syntax-3.14", "*SyntaxError(user)"},
        {"shutdown-3.9 shutdown-3.14", "*KeyError(user)"},
        {"process logging loguru prefixed", BAD_BATCH},
        {"pytest pytest-short pytest-native", TESTS},
        {"pytest-summary", "*AssertionError? *ValueError? *KeyError? *FileNotFoundError?"},
        {"pytest-collection", "*OSError(stdlib)[cudnn]"},
        {"unittest", BAD_BATCH " *AssertionError(user)"},
        {"notes", "*OSError *ValueError(user)"},
        {"one-line", "*NameError(user)"},
        {"recursion", "*RecursionError(user)"},
        {"thread", "RuntimeError(user)[cuda] *_queue.Empty(stdlib)"},
        {"pool", BAD_BATCH " *ValueError(stdlib)"},
        {"futures", NO_MEMORY " *RuntimeError(stdlib)[cuda]"},
        {"dataloader", BAD_BATCH " *ValueError(torch)"},
        {"spawn", "*KeyError(user) *torch.multiprocessing.spawn.ProcessRaisedException(torch)"},
        {"torchrun",
         "message[cuda] *torch.distributed.elastic.multiprocessing.errors.ChildFailedError(torch)"},
        {"torch-no-driver", "*RuntimeError(torch)[cuda,nvidia,gpu]"},
        {"ray", NO_MEMORY " *ray.exceptions.RayTaskError(RuntimeError)(user)"},
        {"rich", "*JSONDecodeError(stdlib) *RuntimeError(user)[cuda,kernel image]"},
        {"child", "*subprocess.CalledProcessError(stdlib)"},
        {"terminate", "*std::runtime_error[cuda]"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        LIST(const char) names = split(rows[i][0], " ");
        EACH (const char, name, names)
            assert_string_equal(format("%s %s", name, outline(failed(sample(name)))),
                                format("%s %s", name, rows[i][1]));
    }
}

TEST(each_sample_gives_its_text)
{
    static const char *const rows[][2] = {
        {"chain-3.14", "CUDA error: out of memory|bad batch|'label'"},
        {"notes", "never raised|first line\nsecond line\nthird line\na note"},
        {"shutdown-3.14", "'label'"},
        {"terminate", "CUDA failed\nat line 2"},
        {"argparse", "job.py: error: the following arguments are required: data"},
        {"tqdm", "the loss is not finite"},
        {"faulthandler", "Fatal Python error: Segmentation fault"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(texts(failed(sample(rows[i][0]))), rows[i][1]);
    assert_true(ends_with(texts(failed(sample("rust"))), "panicked at a.rs:1:36:|no batches"));
    assert_true(ends_with(texts(failed(sample("rich"))), "available for execution on the device"));
}

/* For each record: "r" for a raise statement, "b" if it is bare, "w" for a wrapper, or "-". */
TEST(an_exception_says_how_it_was_raised)
{
    static const char *const rows[][2] = {
        {"chain-3.14", "r r -"},  {"ipython", "r r -"},
        {"rich", "- r"},          {"pytest", "- - r r -"},
        {"thread", "r rb"},       {"pool", "r r rw"},
        {"dataloader", "r r rw"}, {"group-3.11", "r r - - w rw"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct process_output process = failed(sample(rows[i][0]));
        LIST(struct output) records = read_process_output(&process);
        LIST(const char) flags = {0};
        EACH (const struct output, record, records) {
            const char *own = format("%s%s%s", record->is_raise_statement ? "r" : "",
                                     record->is_bare ? "b" : "", record->is_wrapper ? "w" : "");
            list_add(&flags, *own ? own : "-");
        }
        assert_string_equal(format("%s %s", rows[i][0], join(flags, " ")),
                            format("%s %s", rows[i][0], rows[i][1]));
    }
}

TEST(a_prefix_on_every_line_changes_nothing)
{
    static const char *const prefixes[] = {
        "[rank%d]: ",
        "[default%d]:[rank3]: ",
        "(Actor pid=%d, ip=10.0.0.2) ",
        "[1,%d]<stderr>:",
        "%d: ",
        "worker-%d | ",
        "2026-01-02T03:04:%d.5Z ",
        "(Worker pid=%d) ERROR 01-02 [a.py:1] ",
    };
    static const char *const samples[][2] = {{"chain-3.13", CHAIN}, {"group-3.11", GROUP}};
    for (size_t i = 0; i < COUNT_OF(prefixes) * COUNT_OF(samples); i++) {
        const char *prefix = format(prefixes[i / 2], 12);
        LIST(const char) lines = split(sample(samples[i % 2][0]), "\n");
        const char *text = format("%s%s", prefix, join(lines, format("\n%s", prefix)));
        assert_string_equal(format("%s%s", prefix, outline(failed(text))),
                            format("%s%s", prefix, samples[i % 2][1]));
    }
}

TEST(interleaved_ranks_are_read_apart)
{
    assert_string_equal(
        texts(failed("[rank0]: " HEADING "[rank1]: " HEADING
                     "[rank1]:   File \"b.py\", line 1, in <module>\n"
                     "[rank0]:   File \"a.py\", line 1, in <module>\n"
                     "[rank0]: KeyError: 0\n[rank1]: OSError: one\n[rank0]: more\n[rank1]: two\n")),
        "one\ntwo");
}

TEST(an_exception_is_final_only_if_the_program_did_not_go_on)
{
    const char *logged = IN_MAIN "KeyError: 1\n";
    const char *const rows[][2] = {
        {"", "*KeyError(user)"},
        {"2026-01-02 03:04:05 INFO shutting down\n", "*KeyError(user)"},
        {repeated("[W102 03:04:05 a.cpp:%d] Warning: not destroyed\n", 30), "*KeyError(user)"},
        {repeated("wandb: loss %d\n", 30), "*KeyError(user)"},
        {"error: no data\n", "KeyError(user) *last_line"},
        {"ERROR:root:no data\n", "KeyError(user) *last_line"},
        {"using the CPU\nbye\n", "KeyError(user) *last_line"},
        {repeated("epoch %d\n", 9), "KeyError(user) *last_line *last_line *last_line"},
        {AT_TOP "OSError: 2\n", "*OSError(user)"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(outline(failed(format("%s%s", logged, rows[i][0]))), rows[i][1]);
    assert_string_equal(outline(failed(AT_TOP "OSError: " NOT_FOUND "\nthe dataset is missing\n")),
                        "OSError(user)[cuda] *last_line");
    assert_string_equal(
        outline(failed(AT_TOP "KeyError: 1\nException in thread T:\n" IN_MAIN "OSError\n")),
        "*KeyError(user) OSError(user)");
}

TEST(the_way_a_process_ended_decides_what_can_be_final)
{
    const char *uncaught = AT_TOP "KeyError: 1\n";
    const char *aborted = format("%sterminate called without an active exception\n", uncaught);
    assert_string_equal(ended(uncaught, ENDING_OTHER_STATUS), "*KeyError(user)");
    assert_string_equal(ended(uncaught, ENDING_NO_FAILURE), "KeyError(user)");
    assert_string_equal(ended(uncaught, ENDING_CRASHED), "KeyError(user)");
    assert_string_equal(ended(uncaught, ENDING_INTERRUPTED), "KeyError(user)");
    assert_string_equal(ended(aborted, ENDING_CRASHED), "*KeyError(user)");
    assert_string_equal(ended(AT_TOP "KeyboardInterrupt\n", ENDING_INTERRUPTED),
                        "*KeyboardInterrupt(user)");
    assert_string_equal(ended("step\n", ENDING_NO_FAILURE), "");
    assert_string_equal(texts(failed("step\nterminate called recursively\n")),
                        "terminate called recursively");
    const char *relayed = format("%s%s", sample("terminate"), uncaught);
    assert_string_equal(ended(relayed, ENDING_STATUS_ONE), "*KeyError(user)");
}

TEST(a_long_message_stays_one_exception)
{
    static const char *const rows[][2] = {
        {"RuntimeError: Error building extension 'ops': [1/2] c++ -c a.cpp\nFAILED: a.o\n"
         "a.cpp:1:2: warning: unused\na.cpp:3:4: error: expected ';'\nninja: build stopped: "
         "subcommand failed.\n",
         "*RuntimeError(user)"},
        {"InternalError: Graph execution error:\n\nDetected at node conv defined at (most recent "
         "call last):\n"
         "  File \"/a/job.py\", line 9, in <module>\n\n  File \"/a/job.py\", line 3, in "
         "main\n\ncuDNN launch failure\n",
         "*InternalError(user)[cudnn]"},
        {"ImportError: " IN_MAIN "ImportError: " NOT_FOUND
         "\n\n\nFailed to load the native runtime.\n",
         "*ImportError(user)[cuda] *ImportError(user)"},
        {"ValueError: in user code:\n\n    File \"/a/job.py\", line 3, in f  *\n        g()\n\n    "
         "TypeError: no\n",
         "*TypeError(user) *ValueError(user)"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(outline(failed(format(AT_TOP "%s", rows[i][0]))), rows[i][1]);
}

TEST(a_chain_that_lost_its_start_is_incomplete)
{
    const char *text = sample("chain-3.12");
    struct process_output process = failed(strstr(text, "out of memory\n\n") + 5);
    process.standard_error.is_cut = true;
    assert_string_equal(outline(process), "*ValueError(user)? *KeyError(user)");
    process.standard_error.bytes = printed(format("ch 7\n%s", text)).bytes;
    assert_string_equal(outline(process), CHAIN);
}

TEST(failed_tests_win_over_what_the_tests_logged)
{
    const char *report = sample("pytest");
    struct process_output process = failed(AT_TOP "OSError: logged\n");
    process.standard_output = printed(report);
    assert_string_equal(outline(process), TESTS);

    const char *cut = strstr(report, "_ test_own _");
    process.standard_output = printed(cut);
    process.standard_output.is_cut = true;
    process.standard_output.beginning = (struct bytes){report, (size_t)(cut - report)};
    assert_true(contains(outline(process), NO_MEMORY) && contains(outline(process), "?"));
}

TEST(a_passed_exception_is_final_unless_another_ended_the_process)
{
    struct process_output process = failed(AT_TOP "OSError: printed\n");
    process.passed_exception = printed(IN_MAIN "KeyError: 1\n");
    assert_string_equal(outline(process), "*OSError(user)");
    process.is_running = true;
    assert_string_equal(outline(process), "*KeyError(user)");
}

TEST(only_words_that_bear_on_the_error_are_mentions)
{
    static const char *const rows[][2] = {
        {"    assert torch.cuda.is_available()\nAssertionError", "*AssertionError(user)[cuda]"},
        {"    gpus[0]\nIndexError", "*IndexError(user)[gpu]"},
        {"    x[0]  # on the GPU\nIndexError", "*IndexError(user)"},
        {"    f()\nOSError: no /envs/cuda/data, train_gpu.py or 'runs/gpu'", "*OSError(user)"},
        {"    f()\nOSError: no '/opt/x/bin/nvcc'", "*OSError(user)[nvcc]"},
        {"    f()\nOSError: bad /opt/x/libcudnn.so.9.", "*OSError(user)[cudnn]"},
        {"    f()\nOSError: needs a GPU/TPU", "*OSError(user)[gpu]"},
        {"    main(gpu)\n  File \"/a/b.py\", line 1, in f\n    x[1]\nKeyError", "*KeyError(user)"},
        {"    env[\"CUDA_HOME\"]\n  File \"<frozen os>\", line 1, in get\nKeyError",
         "*KeyError(stdlib)[cuda]"},
        {"    x.cuda()\n" IN_PACKAGE "KeyError", "*KeyError(lib)[cuda]"},
        {"    Net().cuda()\n    ^^^^^\n" IN_PACKAGE "KeyError", "*KeyError(lib)"},
        {"    fit(gpus=1)\n" IN_PACKAGE IN_PACKAGE IN_PACKAGE "KeyError", "*KeyError(lib)"},
        {"    f()\n  File \"fast/core/a.pyx\", line 1, in f\nKeyError", "*KeyError(fast)"},
        {"    f()\n  File \"/libs/torch/a.py\", line 1, in f\nKeyError", "*KeyError(torch)"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(
            outline(failed(format(HEADING
                                  "  File \"/envs/cuda/train_gpu.py\", line 1, in <module>\n%s\n",
                                  rows[i][0]))),
            rows[i][1]);
}

TEST(a_failed_load_is_mentioned_by_its_module_or_its_missing_file)
{
    static const char *const rows[][2] = {
        {"NameError: name '_C' is not defined", "[_C.abi3.so]"},
        {"AttributeError: module 'ops' has no attribute '_C'", "[_C.abi3.so]"},
        {"ImportError: libdep.so.2 is needed", "[_C.abi3.so,libdep.so.2]"},
        {"AttributeError: module 'torch._C' has no attribute 'x'", ""},
        {"NameError: name 'MAX_C' is not defined", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct process_output process = failed(format(AT_TOP "%s\n", rows[i][0]));
        list_add(&process.failed_dlopens,
                 NEW(struct failed_dlopen, "/env/fast/_C.abi3.so", "libdep.so.2"));
        assert_string_equal(strstr(outline(process), "(user)") + strlen("(user)"), rows[i][1]);
    }
}

TEST(a_job_that_ended_well_keeps_only_known_messages_and_each_once)
{
    struct process_output process =
        failed(format("secret\n%s%s", sample("chain-3.9"), sample("pool")));
    process.standard_error.beginning = printed("secret\n" NOT_FOUND "\n").bytes;
    process.kept = KEEP_KNOWN_MESSAGES;
    assert_string_equal(texts(process), NOT_FOUND "|RuntimeError: CUDA error: out of memory");
    assert_string_equal(outline(process), "message[cuda] message[cuda]");
}

TEST(source_code_is_not_a_printed_message)
{
    assert_string_equal(
        outline(failed(
            HEADING "  File \"a.py\", line 1, in f\n    retry_on(\"CUDA error: out of memory\")\n"
                    "  File \"a.py\", line 2, in g\nKeyError: 1\n")),
        "*KeyError(user)");
}

TEST(a_failed_tool_keeps_its_error_lines)
{
    struct process_output process = failed(sample("compiler"));
    process.program = "/usr/bin/x86_64-linux-gnu-gcc-12";
    assert_string_equal(outline(process), "*message *message");
    assert_true(ends_with(texts(process),
                          "|a.c:2:10: fatal error: no_such_header.h: No such file or directory"));
    process.ending = ENDING_NO_FAILURE;
    assert_string_equal(outline(process), "");
    assert_true(is_build_tool("ld.bfd") && is_build_tool("/x/ptxas") &&
                is_build_tool("clang++-17"));
    assert_false(is_build_tool("python3") || is_build_tool("7") || is_build_tool("") ||
                 is_build_tool(NULL));
    assert_string_equal(
        excerpt_of_log("k.cu(1): warning: x\n  secret();\n\033[1mk.cu(2): error: y\n"),
        "k.cu(2): error: y");
}

TEST(terminal_codes_and_overwritten_text_are_removed)
{
    static const char bytes[] =
        "secret\r\033[2K\033]0;title\a\033]8;;url\033\\a\0\1\033(Bé\bb\xff\033[0m\r\n";
    struct process_output process = failed("");
    process.standard_error.bytes = (struct bytes){bytes, sizeof bytes - 1};
    assert_string_equal(texts(process), "ab\xff");
}

TEST(limits_keep_the_known_messages)
{
    const char *text =
        texts(failed(format(AT_TOP "OSError: %s " NOT_FOUND "\n%s  CUDA error: out of memory\n",
                            repeated("x%d ", 5000), repeated("  line %d\n", 500))));
    assert_in_range(strlen(text), 500, MAX_EXCERPT_BYTES);
    assert_string_equal(recognised_part(text), NOT_FOUND "\nCUDA error: out of memory");

    const char *flood = repeated(
        "libcudnn.so.%d: cannot open shared object file: No such file or directory\n", 200);
    struct process_output process = failed(format("%sCUDA error: out of memory\n%s", flood, flood));
    process.kept = KEEP_KNOWN_MESSAGES;
    assert_int_equal(read_process_output(&process).count, MAX_MESSAGE_RECORDS);
    assert_true(contains(texts(process), "out of memory"));

    const char *many = repeated("_ test _\nE   KeyError: %d\n", 99);
    process = failed(format("= FAILURES =\n%s_ test _\nE   OSError: no GPU\n", many));
    assert_int_equal(read_process_output(&process).count, MAX_EXCEPTION_RECORDS);
    assert_true(contains(outline(process), "*OSError[gpu]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_gives_its_chain_root_first),
        cmocka_unit_test(each_sample_gives_its_text),
        cmocka_unit_test(an_exception_says_how_it_was_raised),
        cmocka_unit_test(a_prefix_on_every_line_changes_nothing),
        cmocka_unit_test(interleaved_ranks_are_read_apart),
        cmocka_unit_test(an_exception_is_final_only_if_the_program_did_not_go_on),
        cmocka_unit_test(the_way_a_process_ended_decides_what_can_be_final),
        cmocka_unit_test(a_long_message_stays_one_exception),
        cmocka_unit_test(a_chain_that_lost_its_start_is_incomplete),
        cmocka_unit_test(failed_tests_win_over_what_the_tests_logged),
        cmocka_unit_test(a_passed_exception_is_final_unless_another_ended_the_process),
        cmocka_unit_test(only_words_that_bear_on_the_error_are_mentions),
        cmocka_unit_test(a_failed_load_is_mentioned_by_its_module_or_its_missing_file),
        cmocka_unit_test(a_job_that_ended_well_keeps_only_known_messages_and_each_once),
        cmocka_unit_test(source_code_is_not_a_printed_message),
        cmocka_unit_test(a_failed_tool_keeps_its_error_lines),
        cmocka_unit_test(terminal_codes_and_overwritten_text_are_removed),
        cmocka_unit_test(limits_keep_the_known_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
