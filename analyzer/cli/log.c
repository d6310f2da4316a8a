#include "cli/cli.h"

#include "base/messages.h"
#include "store/traces.h"

static int log_main(const struct options *options)
{
    if (options->operand_count > 1) {
        complain("`log` takes one trace; see `cudawhy log --help`");
        return STATUS_BAD_INPUT;
    }
    const struct model *model = open_trace(options->operands[0]).model;
    if (!model)
        return STATUS_BAD_INPUT;
    render_log(stdout, model);
    return finish_output(0);
}

const struct subcommand LOG_COMMAND = {
    .name = "log",
    .main = log_main,
    .usage_status = STATUS_BAD_INPUT,
    .help = "Usage: cudawhy log [TRACE]\n"
            "\n"
            "Prints every load and status of each process, in order, with the seconds since the\n"
            "start. TRACE is a trace file or a folder of raw events; with none, the latest run.\n"
            "For example:\n"
            "\n"
            "  cudawhy log bug.jsonl | grep -A2 libcudnn\n",
};
