/* Orders findings, and merges those that are one cause seen several times. */
#ifndef CUDAWHY_FINDINGS_MERGE_H
#define CUDAWHY_FINDINGS_MERGE_H

#include "findings/finding.h"

/* Equal for findings that one fix cures, however many libraries or processes show them. It starts
 * with the code's name and a newline. */
const char *identity_of(const struct finding *finding);

/* The most severe first. */
int compare_findings(const void *a, const void *b);

/* Sorts them, and keeps the first of each identity, which gets the others' processes. */
LIST(struct finding) merge_findings(LIST(struct finding) findings);

#endif
