/* Whether the user has asked that no output be recorded. */
#ifndef CUDAWHY_SHIM_OUTPUT_OPT_OUT_H
#define CUDAWHY_SHIM_OUTPUT_OPT_OUT_H

#include <stdbool.h>

/* Whether this environment sets NO_OUTPUT_VARIABLE. */
bool opt_out_is_in(char *const *environment);

/* Call at start-up, if this process's or an ancestor's environment opts out. */
void opt_out_set(void);
bool opt_out_is_set(void);

/* Also looks for the marker in the event directory's name. */
bool opt_out_applies(void);

#endif
