/* Decides which of the exceptions and lines that a process printed are the error that ended it. */
#ifndef CUDAWHY_OUTPUT_FINAL_ERROR_H
#define CUDAWHY_OUTPUT_FINAL_ERROR_H

#include "output/exception.h"

enum ending {
    ENDING_NO_FAILURE,  /* it exited with 0, called exec, was killed, or is still running */
    ENDING_INTERRUPTED, /* by SIGINT, which Python raises again after a KeyboardInterrupt */
    ENDING_CRASHED,
    ENDING_STATUS_ONE, /* as after an uncaught exception; also for a failure of unknown kind */
    ENDING_OTHER_STATUS,
};

/* One stream of output, such as stderr. */
struct transcript {
    LIST(struct line) lines;
    LIST(struct chain) chains; /* in the order of their last lines */
    bool is_cut;
};

struct transcript read_transcript(struct bytes output, bool is_cut);

/* The chains that plausibly ended the process, or failed its tests. */
LIST(struct chain) final_chains(const struct transcript *transcript, enum ending ending);

/* The last few lines that say something, for a process that no exception ended. */
LIST(struct line) last_lines_of(const struct transcript *transcript);

#endif
