/* Checks what the shim reads from libraries.def, and the files that `make tables` generates. */
#ifndef CUDAWHY_TABLECHECK_WATCHED_ROWS_H
#define CUDAWHY_TABLECHECK_WATCHED_ROWS_H

void check_watched_libraries(void);

#endif
