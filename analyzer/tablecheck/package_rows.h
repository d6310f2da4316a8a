/* Checks packages.def. */
#ifndef CUDAWHY_TABLECHECK_PACKAGE_ROWS_H
#define CUDAWHY_TABLECHECK_PACKAGE_ROWS_H

void check_packages(void);

#endif
