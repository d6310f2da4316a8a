#include "cli/cli.h"

#include "base/arena.h"
#include "base/messages.h"
#include "base/text.h"
#include "store/embedded_files.h"
#include "version.h"

static const char HELP[] =
    "cudawhy runs a command unchanged, then says why CUDA failed and how to fix it.\n"
    "\n"
    "  cudawhy [run] [OPTION...] COMMAND [ARG...]   run a command and report on it\n"
    "  cudawhy check [OPTION...] [ELF_FILE]         will GPU work run here?\n"
    "  cudawhy attach [OPTION...] PID               report on a job that is running\n"
    "  cudawhy report [OPTION...] [TRACE...]        report again, on the latest run or a trace\n"
    "  cudawhy share [TRACE] -o OUT                 a copy without names and secrets, to send\n"
    "  cudawhy diff GOOD BAD                        what differs between two traces\n"
    "  cudawhy log [TRACE]                          every load and status, in order\n"
    "  cudawhy collect DIR -o TRACE                 make a trace of a bare preload's events\n"
    "  cudawhy explain [CODE | STATUS]              what a finding's code or a status means\n"
    "  cudawhy --schema                             the JSON Schema of the report\n"
    "  cudawhy --shim                               the path of the shim, for LD_PRELOAD\n"
    "  cudawhy --notices                            the licences of what is in this program\n"
    "  cudawhy --version\n"
    "\n"
    "Each subcommand takes --help, as in `cudawhy run --help`. For example:\n"
    "\n"
    "  cudawhy python train.py\n"
    "  cudawhy share -o bug.jsonl\n";

int main(int argc, char **argv)
{
    const struct subcommand *commands[] = {&RUN_COMMAND,  &REPORT_COMMAND,  &COLLECT_COMMAND,
                                           &LOG_COMMAND,  &EXPLAIN_COMMAND, &CHECK_COMMAND,
                                           &DIFF_COMMAND, &ATTACH_COMMAND,  &SHARE_COMMAND};
    if (argc < 2) {
        fputs(HELP, stderr);
        return STATUS_BAD_INPUT;
    }
    if (is_one_of(argv[1], "--shim --notices"))
        return equal(argv[1], "--shim") ? print_shim() : print_notices();
    if (is_one_of(argv[1], "--help -h help --version")) {
        fputs(equal(argv[1], "--version") ? "cudawhy " CUDAWHY_VERSION "\n" : HELP, stdout);
        return finish_output(0);
    }
    if (equal(argv[1], "--schema")) {
        fputs(REPORT_SCHEMA, stdout);
        return finish_output(0);
    }
    const struct subcommand *command = &RUN_COMMAND;
    int skipped = 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (equal(argv[1], commands[i]->name)) {
            command = commands[i];
            skipped = 1;
        }
    }
    struct options options = parse_options(command, argc - skipped, argv + skipped);
    return command->main(&options);
}
