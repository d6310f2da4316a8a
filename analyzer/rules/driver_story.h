/* What a process tried with the driver and what came of it, as the driver rules share it. */
#ifndef CUDAWHY_RULES_DRIVER_STORY_H
#define CUDAWHY_RULES_DRIVER_STORY_H

#include "rules/inquiry.h"

struct driver_story {
    struct list calls;           /* inherited ones too: CUDA remembers a failed start across fork */
    const struct object *driver; /* NULL if none was ever loaded */
    const struct call *symptom;  /* the program's failed attempt to start using the GPU */
};

struct driver_story story_of(const struct inquiry *inquiry);
bool is_driver_call(const struct call *call);
const struct call *call_with_status(const struct driver_story *story, int code);
const struct call *call_with_value(const struct driver_story *story, const char *functions);

/* A framework that reaches for the driver wants a GPU. cuBLASLt and its like only look. */
bool asks_for_the_gpu(const struct inquiry *inquiry, const struct object *caller);

/* Adds a cause, and marks the failures that follow from a driver fault as explained. */
struct finding *add_driver_finding(struct inquiry *inquiry, const struct driver_story *story,
                                   const char *code, struct moment moment, const char *summary);
void add_beneath(struct finding *finding, const struct driver_story *story,
                 const struct call *call);

/* Rules for a driver that was loaded. The first returns whether it found the cause. */
bool judge_too_old(struct inquiry *inquiry, const struct driver_story *story);
void judge_device(struct inquiry *inquiry, const struct driver_story *story);

#endif
