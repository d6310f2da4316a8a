#include "cli/log.h"

#include "base/exit_codes.h"
#include "base/messages.h"
#include "render/log.h"
#include "store/trace_input.h"

int log_main(const struct options *options)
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
