/* What is true of the whole process tree. */
#ifndef CUDAWHY_ANALYSIS_JOB_OUTCOME_H
#define CUDAWHY_ANALYSIS_JOB_OUTCOME_H

#include "analysis/final_error.h"

struct job_outcome {
    bool has_failed;
    bool was_stopped; /* by a signal with which people and supervisors stop a program */
    /* The command's error, or a descendant's if the command only passed its failure on. Its
     * `process` is NULL if the command was not seen. */
    struct final_error error;
    const struct call *last_gpu_work; /* of any process; NULL if none was seen */
};

struct job_outcome outcome_of_job(const struct model *model);

#endif
