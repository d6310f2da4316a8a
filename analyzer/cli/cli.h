/* The subcommands, and the option handling that they share. */
#ifndef CUDAWHY_CLI_CLI_H
#define CUDAWHY_CLI_CLI_H

#include "render/render.h"

enum {
    STATUS_NO_CAUSE = 0,
    STATUS_CAUSE = 1,
    STATUS_BAD_INPUT = 2,
    /* `run` leaves the small numbers to the program, and uses env's for its own failures. */
    STATUS_RUN_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

enum option_flag {
    OPTION_OUTPUT = 1,
    OPTION_FORMAT = 2,
    OPTION_VERBOSE = 4,
    OPTION_FAIL_ON = 8,
    OPTION_RETRY = 16,
    OPERANDS_END_OPTIONS = 32, /* what follows the first operand belongs to another program */
    OPTION_PYTHON = 256,
    OPTION_REQUIRE = 512,
    OPTION_NO_GPU = 1024,
    OPTION_TIMEOUT = 2048,
    OPTION_STACKS = 4096,
    OPTION_FAILED = 8192,
    OPTION_GROUP = 16384,
    OPTION_EACH = 32768,
    OPTION_HIDE = 65536,
};

struct options {
    const char *output;
    void (*render)(FILE *, const struct report *, struct style);
    bool verbose;
    bool retry;
    bool has_fail_on;
    enum severity fail_on;
    const char *python;
    struct list require; /* its terms, as texts */
    struct list hide;
    bool no_gpu, stacks, failed, group, each;
    int64_t time_limit; /* in milliseconds; 0 if none was given */
    char **operands;    /* ends with NULL, inside the process's own argv */
    size_t operand_count;
};

struct subcommand {
    const char *name;
    int (*main)(const struct options *);
    unsigned accepted; /* option flags */
    int usage_status;
    const char *help;
};

extern const struct subcommand RUN_COMMAND, REPORT_COMMAND, COLLECT_COMMAND, LOG_COMMAND,
    EXPLAIN_COMMAND, CHECK_COMMAND, DIFF_COMMAND, ATTACH_COMMAND, SHARE_COMMAND;

/* Exits after --help or a usage error. argv[0] is skipped. */
struct options parse_options(const struct subcommand *command, int argc, char **argv);

struct style style_for(FILE *out, const struct options *options, const char *trace_path);

int status_of_report(const struct report *report);

#endif
