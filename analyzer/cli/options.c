#include "cli/cli.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/messages.h"
#include "base/quote.h"
#include "base/text.h"
#include "model/require_parse.h"

struct style style_for(FILE *out, const struct options *options, const char *trace_path)
{
    bool wants_colour = !*or_else(getenv("NO_COLOR"), "") && !equal(getenv("TERM"), "dumb");
    return (struct style){.colour = wants_colour && isatty(fileno(out)),
                          .verbose = options->verbose,
                          .trace_path = trace_path};
}

int status_of_report(const struct report *report)
{
    return report->verdict == VERDICT_FAULT ? STATUS_CAUSE : STATUS_NO_CAUSE;
}

static const char *add_requirements(struct options *options, const char *list)
{
    struct list texts = split(list, ",");
    const char *error = NULL;
    EACH (const char, text, texts) {
        const struct term *term = parse_term(text, &error);
        if (!term)
            return format("'%s' in --require is no requirement: %s", text, error);
        list_add_text_once(&options->require, term->text);
    }
    return texts.count ? NULL : "--require needs a requirement, such as 'cuda>=12'";
}

static const char *set_time_limit(struct options *options, const char *value)
{
    enum { A_DAY = 24 * 60 * 60 };
    char *end = NULL;
    double seconds = strtod(value, &end);
    if (*end || !(seconds >= 0.001 && seconds <= A_DAY))
        return format("--timeout takes a number of seconds, above 0 and up to %d, not '%s'", A_DAY,
                      value);
    options->time_limit = (int64_t)(seconds * 1000);
    return NULL;
}

static const char *set_format(struct options *options, const char *name)
{
    options->render = equal(name, "text")       ? render_text
                      : equal(name, "json")     ? render_json
                      : equal(name, "markdown") ? render_markdown
                      : equal(name, "html")     ? render_html
                                                : NULL;
    return options->render ? NULL
                           : format("--format takes text, json, markdown or html, not '%s'", name);
}

/* Returns NULL, or what is wrong with the value. */
static const char *apply(struct options *options, enum option_flag flag, const char *value)
{
    if (flag == OPTION_REQUIRE)
        return add_requirements(options, value);
    if (flag == OPTION_FORMAT)
        return set_format(options, value);
    if (flag == OPTION_TIMEOUT)
        return set_time_limit(options, value);
    if (flag == OPTION_PYTHON && !*value)
        return "--python needs an interpreter";
    if (flag == OPTION_OUTPUT && !*value)
        return "-o needs a file name";
    if (flag == OPTION_HIDE && !*value)
        return "--hide needs a word";
    if (flag == OPTION_FAIL_ON && !is_one_of(value, "cause warning"))
        return format("--fail-on takes cause or warning, not '%s'", value);
    if (flag == OPTION_OUTPUT)
        options->output = format("%s", value);
    if (flag == OPTION_HIDE)
        list_add(&options->hide, format("%s", value));
    if (flag == OPTION_FAIL_ON)
        options->fail_on = equal(value, "cause") ? SEVERITY_CAUSE : SEVERITY_WARNING;
    if (flag == OPTION_PYTHON)
        options->python = format("%s", value);
    options->group |= flag == OPTION_GROUP;
    options->each |= flag == OPTION_EACH;
    options->stacks |= flag == OPTION_STACKS;
    options->failed |= flag == OPTION_FAILED;
    options->no_gpu |= flag == OPTION_NO_GPU;
    options->has_fail_on |= flag == OPTION_FAIL_ON;
    options->retry |= flag == OPTION_RETRY;
    options->verbose |= flag == OPTION_VERBOSE;
    return NULL;
}

/* An abbreviation stays unique when another subcommand gains an option that starts the same. */
static const struct option *options_known_to(const struct subcommand *command)
{
    static const struct option known[] = {
        {"python", required_argument, NULL, OPTION_PYTHON},
        {"require", required_argument, NULL, OPTION_REQUIRE},
        {"no-gpu", no_argument, NULL, OPTION_NO_GPU},
        {"timeout", required_argument, NULL, OPTION_TIMEOUT},
        {"stacks", no_argument, NULL, OPTION_STACKS},
        {"failed", no_argument, NULL, OPTION_FAILED},
        {"group", no_argument, NULL, OPTION_GROUP},
        {"each", no_argument, NULL, OPTION_EACH},
        {"hide", required_argument, NULL, OPTION_HIDE},
        {"output", required_argument, NULL, 'o'},
        {"format", required_argument, NULL, OPTION_FORMAT},
        {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
        {"retry", no_argument, NULL, OPTION_RETRY},
        {"verbose", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct option *chosen = arena_allocate(sizeof known);
    for (size_t i = 0, count = 0; i < COUNT_OF(known); i++)
        if (known[i].val < OPTION_PYTHON || (command->accepted & (unsigned)known[i].val))
            chosen[count++] = known[i];
    return chosen;
}

struct options parse_options(const struct subcommand *command, int argc, char **argv)
{
    const struct option *known = options_known_to(command);
    const char *letters = command->accepted & OPERANDS_END_OPTIONS ? "+:o:vh" : ":o:vh";
    struct options options = {.render = render_text};
    for (int got, index = -1; (got = getopt_long(argc, argv, letters, known, &index)) != -1;
         index = -1) {
        if (got == 'h') {
            fputs(command->help, stdout);
            exit(finish_output(0));
        }
        int flag = got == 'o' ? OPTION_OUTPUT : got == 'v' ? OPTION_VERBOSE : got;
        const char *typed = index >= 0                   ? format("--%s", known[index].name)
                            : got == 'o' || got == 'v'   ? format("-%c", got)
                            : got == '?' && optopt > ' ' ? format("-%c", optopt)
                                                         : argv[optind - 1];
        const char *error = NULL;
        if (got == ':')
            error = format("%s needs a value", typed);
        else if (got == '?' || !(command->accepted & (unsigned)flag))
            error = format("`%s` has no option %s", command->name, typed);
        else
            error = apply(&options, flag, or_else(optarg, ""));
        if (error) {
            complain(format("%s; see `cudawhy %s --help`", error, command->name));
            exit(command->usage_status);
        }
    }
    options.operands = argv + optind;
    options.operand_count = (size_t)(argc - optind);
    return options;
}
