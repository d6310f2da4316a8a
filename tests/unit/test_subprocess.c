#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/subprocess.h"

static const struct capture_options GENEROUS = {.timeout_ms = 30000, .max_bytes = 1 << 20};

static struct command shell(const char *script)
{
    static char *const environment[] = {"PATH=/usr/bin:/bin", "WORD=given", NULL};
    struct command command = {split("/bin/sh -c", " "), environment};
    list_add(&command.argv, script);
    return command;
}

TEST(output_is_captured_with_or_without_stderr)
{
    struct command command = shell("echo $WORD; echo error >&2; cat");
    struct capture_options both = GENEROUS;
    both.includes_stderr = true;
    assert_string_equal(subprocess_capture(command, GENEROUS), "given\n");
    assert_string_equal(subprocess_capture(command, both), "given\nerror\n");
}

TEST(a_failed_exec_is_an_error)
{
    struct subprocess child;
    struct command command = {split("/dev/null/program", " "), environ};
    assert_int_equal(subprocess_start(&child, command, (int[]){-1, -1, -1}, 3), ENOTDIR);
    assert_null(subprocess_capture(command, GENEROUS));
}

TEST(endless_output_stops_at_the_size_limit)
{
    struct capture_options options = {.timeout_ms = 30000, .max_bytes = 4};
    assert_string_equal(subprocess_capture(shell("yes"), options), "y\ny\n");
}

TEST(steady_output_does_not_extend_the_timeout)
{
    struct capture_options options = {.timeout_ms = 300, .max_bytes = 1 << 20};
    struct command command = shell("for i in $(seq 400); do echo .; sleep 0.05; done; echo end");
    assert_null(strstr(subprocess_capture(command, options), "end"));
}

TEST(other_descriptors_are_not_inherited)
{
    int descriptor = fcntl(STDERR_FILENO, F_DUPFD, 20);
    const char *script = format("test -e /proc/self/fd/%d || echo closed", descriptor);
    assert_string_equal(subprocess_capture(shell(script), GENEROUS), "closed\n");
    close(descriptor);
}

TEST(the_wait_status_is_returned)
{
    struct subprocess child;
    assert_int_equal(subprocess_start(&child, shell("exit 7"), (int[]){-1, -1, -1}, 3), 0);
    while (!subprocess_has_exited(&child))
        usleep(1000);
    assert_int_equal(subprocess_finish(&child), W_EXITCODE(7, 0));
}

TEST(the_group_dies_with_its_parent)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t parent = fork();
    if (parent == 0) {
        struct subprocess child;
        struct command command = shell("(sleep 20; echo survived) & wait");
        if (subprocess_start(&child, command, (int[]){-1, ends[1], -1}, 3) == 0)
            raise(SIGKILL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    int status = 0;
    char byte;
    waitpid(parent, &status, 0);
    assert_int_equal(status, SIGKILL);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);
}

/* Runs last, since this cannot be undone. */
TEST(nothing_starts_once_disabled)
{
    subprocess_disable();
    assert_null(subprocess_capture(shell("echo ran"), GENEROUS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_is_captured_with_or_without_stderr),
        cmocka_unit_test(a_failed_exec_is_an_error),
        cmocka_unit_test(endless_output_stops_at_the_size_limit),
        cmocka_unit_test(steady_output_does_not_extend_the_timeout),
        cmocka_unit_test(other_descriptors_are_not_inherited),
        cmocka_unit_test(the_wait_status_is_returned),
        cmocka_unit_test(the_group_dies_with_its_parent),
        cmocka_unit_test(nothing_starts_once_disabled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
