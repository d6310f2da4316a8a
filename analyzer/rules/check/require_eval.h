/* Evaluates a term of --require against what a check found. */
#ifndef CUDAWHY_RULES_CHECK_REQUIRE_EVAL_H
#define CUDAWHY_RULES_CHECK_REQUIRE_EVAL_H

#include "findings/report.h"
#include "model/require_parse.h"

struct term_result {
    enum row_outcome outcome;
    const char *found;  /* as "the driver is 535.54" */
    const char *advice; /* for when it is not met */
};

struct term_result evaluate_term(const struct model *model, LIST(const struct row) rows,
                                 const struct term *term);

#endif
