/* What the findings about a failed load have in common. */
#ifndef CUDAWHY_FINDINGS_LOAD_FINDINGS_H
#define CUDAWHY_FINDINGS_LOAD_FINDINGS_H

#include "findings/finding.h"

/* A cause if its impact is certain, and else a warning. */
enum severity severity_of(const struct failed_load *failed);

/* With evidence of who asked for the library, and where the loader searched. */
struct finding *new_load_finding(const struct facts *facts, const struct failed_load *failed,
                                 enum finding_code code, const char *summary);

/* As name_of_requester, but names the package behind a call through ctypes where it can. */
const char *name_of_load_requester(const struct facts *facts, const struct failed_load *failed);

/* Has the finding explain another failed load too. */
void cover_load(struct finding *finding, const struct failed_load *other);

/* Ends the evidence with what followed from the load, and with how sure that is. */
void add_load_outcome(struct finding *finding, const struct failed_load *failed);

#endif
