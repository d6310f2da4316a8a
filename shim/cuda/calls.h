/* Records the watched calls that fail, and of those that succeed: each function's first, its next
 * after its own failure or after any new one, and the ones that its role asks for. */
#ifndef CUDAWHY_SHIM_CUDA_CALLS_H
#define CUDAWHY_SHIM_CUDA_CALLS_H

/* Call this before any library is patched. */
void calls_init(void);

/* Has each function's next success recorded again. That shows whether the program got over a
 * failure, which it may do by calling some other function. */
void calls_record_next_successes(void);

/* For a forked child, whose own first successes are to be recorded. */
void calls_reset(void);

#endif
