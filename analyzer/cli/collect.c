#include "cli/collect.h"

#include <unistd.h>

#include "base/exit_codes.h"
#include "base/messages.h"
#include "base/text.h"
#include "store/output_name.h"
#include "store/trace_input.h"
#include "store/trace_output.h"

int collect_main(const struct options *options)
{
    struct streams streams;
    struct trace_output file;
    if (options->operand_count != 1 || !options->output) {
        complain("`collect` takes one directory and -o TRACE; see `cudawhy collect --help`");
        return STATUS_BAD_INPUT;
    }
    const char *error = read_events(options->operands[0], &streams);
    if (error) {
        complain(error);
        return STATUS_BAD_INPUT;
    }
    const char *output = name_output(options->output, own_rank(), getpid()).path;
    error = trace_output_open(&file, output);
    if (!error)
        error = trace_output_write(&file, collect_to_memory(streams, (struct trace_source){0}));
    if (error)
        complain(format("cannot write %s: %s", output, error));
    return error ? STATUS_BAD_INPUT : 0;
}
