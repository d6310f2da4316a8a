#include "base/messages.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/exit_codes.h"
#include "base/quote.h"
#include "base/text.h"

void complain(const char *message)
{
    fprintf(stderr, "cudawhy: %s\n", printable(message));
    fflush(stderr);
}

bool shows_progress(void)
{
    return isatty(STDERR_FILENO) && !equal(getenv("TERM"), "dumb");
}

int finish_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain(format("cannot write the output: %s", strerror(errno)));
    return STATUS_BAD_INPUT;
}
