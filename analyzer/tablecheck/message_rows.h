/* Checks messages.def. */
#ifndef CUDAWHY_TABLECHECK_MESSAGE_ROWS_H
#define CUDAWHY_TABLECHECK_MESSAGE_ROWS_H

void check_messages(void);

#endif
