/* Checks what the analyzer reads from libraries.def. */
#ifndef CUDAWHY_TABLECHECK_LIBRARY_ROWS_H
#define CUDAWHY_TABLECHECK_LIBRARY_ROWS_H

void check_libraries(void);

#endif
