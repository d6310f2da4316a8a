#include "cli/explain.h"

#include "base/exit_codes.h"
#include "base/messages.h"
#include "base/text.h"
#include "explain/manual.h"
#include "explain/print.h"
#include "explain/topic.h"

int explain_main(const struct options *options)
{
    struct manual manual = manual_read();
    if (!options->operand_count) {
        print_codes(stdout, &manual);
        return finish_output(0);
    }
    LIST(const char) words = {0};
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
