/* Lets DOUBLE_FAULTS, as in "cuInit=803,cublasCreate_v2=hang", say how a test double fails. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline int fault_of(const char *function)
{
    const char *faults = getenv("DOUBLE_FAULTS");
    const char *fault = faults ? strstr(faults, function) : NULL;
    if (!fault || fault[strlen(function)] != '=')
        return 0;
    fault += strlen(function) + 1;
    if (*fault == 'c')
        return raise(SIGSEGV);
    /* Long enough to be a hang, and not for ever if the test fails to end it. */
    if (*fault == 'h')
        sleep(600);
    return (int)strtol(fault, NULL, 10);
}

#define FAIL_IF_TOLD()                                                                             \
    do {                                                                                           \
        int fault = fault_of(__func__);                                                            \
        if (fault)                                                                                 \
            return fault;                                                                          \
    } while (0)
