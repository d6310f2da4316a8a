/* An extension that was built against another build of its framework, or of Python. */
#ifndef CUDAWHY_RULES_LOADER_ABI_H
#define CUDAWHY_RULES_LOADER_ABI_H

#include "analysis/facts.h"

/* Whether the library lacks the symbol for being another build, rather than an older one. */
bool is_another_build(const struct inquiry *inquiry, const struct lack *lack);
struct finding *report_abi(struct inquiry *inquiry, const struct need *need);

/* For a library that only another build has. NULL if the need is for no such library. */
struct finding *report_build_for_another_host(struct inquiry *inquiry, const struct need *need,
                                              bool is_on_disk);

#endif
