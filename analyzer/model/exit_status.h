/* Classifies and describes how a process ended. */
#ifndef CUDAWHY_MODEL_EXIT_STATUS_H
#define CUDAWHY_MODEL_EXIT_STATUS_H

#include "model/model.h"

bool exit_status_is_failure(struct exit_status exit_status);
/* True for signals that a program raises by its own fault, such as SIGSEGV and SIGABRT. */
bool exit_status_is_crash(struct exit_status exit_status);
/* "crashed (SIGABRT)", "exited with status 1" */
const char *describe_exit_status(struct exit_status exit_status);

#endif
