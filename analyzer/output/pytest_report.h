/* Reads the failures from pytest's report. */
#ifndef CUDAWHY_OUTPUT_PYTEST_REPORT_H
#define CUDAWHY_OUTPUT_PYTEST_REPORT_H

#include "output/exception.h"

/* One chain for each test that failed, or that could not be collected or set up. Empty if the lines
 * hold no such report. */
LIST(struct chain) read_pytest_failures(LIST(struct line) lines, bool is_cut);

#endif
