/* A child process that runs trials for `cudawhy check`, and may crash or hang in one. */
#ifndef CUDAWHY_CHECK_HELPER_H
#define CUDAWHY_CHECK_HELPER_H

#include <stdint.h>

#include "base/text.h"
#include "os/subprocess.h"

enum { OUTPUT_TAIL_MAX_LEN = 4096 };

/* Zeroed until it is started. `process.pid` is 0 again once it is finished. */
struct helper {
    struct subprocess process;
    int socket, output;
    char tail[OUTPUT_TAIL_MAX_LEN + 1]; /* the end of what it has printed */
};

/* `input`, which may be NULL, becomes its standard input. Returns NULL, or an error message. */
const char *helper_start(struct helper *helper, LIST(const char) argv, const char *input);

struct reply {
    LIST(const char) fields; /* each "key=value"; "outcome" is missing if it died or hung */
    bool has_hung;
};

/* Sends the words of the request, and waits for the reply. */
struct reply helper_ask(struct helper *helper, LIST(const char) request, int64_t timeout_ms);

/* Ends it and its process group, and returns its wait status. Returns -1 if it survives SIGKILL,
 * as it can when blocked in the driver. */
int helper_finish(struct helper *helper, bool has_hung);

/* Makes SIGINT, SIGTERM and SIGHUP kill the running helper's process group instead of cudawhy. */
void helper_catch_interrupts(void);
/* The last of those signals that arrived, or 0. */
int helper_interrupt(void);

#endif
