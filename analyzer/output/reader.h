/* Turns the end of one process's output into the records that a trace keeps. It touches nothing but
 * its arguments. */
#ifndef CUDAWHY_OUTPUT_READER_H
#define CUDAWHY_OUTPUT_READER_H

#include "output/final_error.h"
#include "output/mentions.h"
#include "trace/records.h"

enum { MAX_EXCEPTION_RECORDS = 12, MAX_MESSAGE_RECORDS = 24, MAX_ERROR_LINE_RECORDS = 8 };

struct printed_bytes {
    struct bytes bytes;
    bool is_cut;            /* earlier output was lost */
    struct bytes beginning; /* if it is cut, what came before the loss */
};

enum kept_output {
    KEEP_KNOWN_MESSAGES,
    KEEP_FINAL_EXCEPTION, /* and the known messages */
    KEEP_FINAL_ERROR,     /* the same, or the last lines if there is no exception */
    KEEP_LAST_EXCEPTION,  /* and both of those, even if the exception did not end the process */
};

struct process_output {
    struct printed_bytes standard_error, standard_output;
    struct printed_bytes
        passed_exception; /* the traceback of an exception that is known to matter */
    enum kept_output kept;
    enum ending ending;
    bool is_running;
    const char *program; /* may be NULL */
    LIST(struct failed_dlopen) failed_dlopens;
};

/* The records' `process` is left 0. */
LIST(struct output) read_process_output(const struct process_output *process);

#endif
