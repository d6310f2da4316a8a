/* Runs the trials of a check, each in a process that may fail without ending the others. */
#ifndef CUDAWHY_CHECK_TRIALS_H
#define CUDAWHY_CHECK_TRIALS_H

#include "check/choices.h"
#include "check/helper.h"
#include "collect/collect.h"

struct checker {
    struct check_results results;
    struct sources sources;
    const char *probe_path;
    int64_t time_limit; /* in milliseconds for each trial; 0 for the defaults */
    void (*announce)(const char *trial);

    struct helper probe;
    struct list loaded; /* names that a new probe must load again, to stand where the last did */
    int64_t driver_cuda;
};

/* Sets sources.directories, and returns the modules of the frameworks that are installed. */
struct list find_frameworks(struct checker *checker);

void try_libraries(struct checker *checker);
void try_frameworks(struct checker *checker, struct list modules);

/* Adds the trial that a reply makes. Unless it passed, that ends the helper. */
struct trial *add_trial(struct checker *checker, const char *name, struct helper *helper,
                        struct reply reply);
struct trial *skip_trial(struct checker *checker, const char *name, bool is_optional,
                         const char *reason);
/* Does nothing to a helper that has been ended. `last` is the trial that it ran last. */
void end_helper(struct helper *helper, struct trial *last, bool has_hung);

struct reply reply_of_failure(const char *detail);
struct list values_of(struct reply reply, const char *key);
static inline bool has_passed(const struct trial *trial)
{
    return trial && equal(trial->outcome, "passed");
}

#endif
