#include "cli/cli.h"

#include <unistd.h>

#include "base/messages.h"
#include "base/text.h"
#include "store/output_name.h"
#include "store/traces.h"

static int collect_main(const struct options *options)
{
    struct streams streams;
    struct destination destination;
    if (options->operand_count != 1 || !options->output) {
        complain("`collect` takes one folder and -o TRACE; see `cudawhy collect --help`");
        return STATUS_BAD_INPUT;
    }
    const char *error = read_events(options->operands[0], &streams);
    if (error) {
        complain(error);
        return STATUS_BAD_INPUT;
    }
    const char *output = name_output(options->output, own_rank(), getpid()).path;
    error = destination_open(&destination, output);
    if (!error)
        error =
            destination_write(&destination, collect_to_memory(streams, (struct trace_source){0}));
    if (error)
        complain(format("cannot write %s: %s", output, error));
    return error ? STATUS_BAD_INPUT : 0;
}

const struct subcommand COLLECT_COMMAND = {
    .name = "collect",
    .main = collect_main,
    .accepted = OPTION_OUTPUT,
    .usage_status = STATUS_BAD_INPUT,
    .help = "Usage: cudawhy collect DIR -o TRACE\n"
            "\n"
            "Makes one trace file of the events that a bare preload left in DIR. Run it where\n"
            "the program ran, since it looks at the libraries that the events name.\n"
            "\n"
            "  -o, --output TRACE   the file to write\n"
            "\n"
            "For example:\n"
            "\n"
            "  LD_PRELOAD=$(cudawhy --shim) CUDAWHY_DIR=events python train.py\n"
            "  cudawhy collect events -o bug.jsonl\n",
};
