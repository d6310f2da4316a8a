/* How far a program had got when it met what a finding describes, and when it last did. */
#ifndef CUDAWHY_RULES_STAGE_H
#define CUDAWHY_RULES_STAGE_H

#include "findings/finding.h"

/* How easily the program could have continued after what a finding describes. */
enum stage {
    ASKED_FOR_A_GPU, /* it only asked whether there is one, as many programs do before CPU work */
    TRIED_A_LOAD,    /* or anything else in which no call failed */
    FAILED_AT_WORK,  /* a call for real work failed, or the process died in the load */
};

enum stage stage_of(const struct facts *facts, const struct finding *finding);

/* The finding's time, or that of its failed call's last repeat. */
struct event_time last_sign_of(const struct process *process, const struct finding *finding);

#endif
