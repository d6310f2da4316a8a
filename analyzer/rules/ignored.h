/* The finding codes that the user has declared to be intended, with --ignore. */
#ifndef CUDAWHY_RULES_IGNORED_H
#define CUDAWHY_RULES_IGNORED_H

#include "findings/finding.h"

/* Applies to every later diagnosis in this process. The names must be those of codes. */
void ignore_codes(LIST(const char) names);

/* Turns the findings with those codes into notes. Returns whether any was a cause, or may have
 * been. */
bool demote_ignored(LIST(struct finding) findings);

#endif
