/* Checks frameworks.def. */
#ifndef CUDAWHY_TABLECHECK_FRAMEWORK_ROWS_H
#define CUDAWHY_TABLECHECK_FRAMEWORK_ROWS_H

void check_frameworks(void);

#endif
