#include "cli/cli.h"

#include "base/messages.h"
#include "base/text.h"
#include "explain/print.h"
#include "explain/topic.h"

static int explain_main(const struct options *options)
{
    struct manual manual = manual_read();
    if (!options->operand_count) {
        print_codes(stdout, &manual);
        return finish_output(0);
    }
    struct list words = {0};
    for (size_t i = 0; i < options->operand_count; i++)
        list_add(&words, options->operands[i]);
    struct topic topic = topic_of(&manual, join(words, " "));
    if (topic.error) {
        complain(topic.error);
        return STATUS_BAD_INPUT;
    }
    if (topic.section)
        print_section(stdout, topic.section);
    else
        print_statuses(stdout, &manual, topic.statuses);
    return finish_output(0);
}

const struct subcommand EXPLAIN_COMMAND = {
    .name = "explain",
    .main = explain_main,
    .usage_status = STATUS_BAD_INPUT,
    .help = "Usage: cudawhy explain [CODE | STATUS | [LIBRARY] NUMBER]\n"
            "\n"
            "Says what a finding's code or a library's status means. With neither, lists the\n"
            "codes. For example:\n"
            "\n"
            "  cudawhy explain library-unreachable\n"
            "  cudawhy explain CUDNN_STATUS_NOT_INITIALIZED\n"
            "  cudawhy explain cudnn 1001\n"
            "\n"
            "LIBRARY is cuda (or runtime, or driver), cudnn, cublas, nvrtc, nvml, nccl,\n"
            "nvjitlink, cusparse, cusolver, cufft or curand. Exits with 2 on an unknown word.\n",
};
