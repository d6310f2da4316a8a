/* The toolkit's link-time stub of libcuda or of NVML was loaded in place of the driver's. */
#ifndef CUDAWHY_RULES_DRIVER_DRIVER_STUB_H
#define CUDAWHY_RULES_DRIVER_DRIVER_STUB_H

#include "findings/finding.h"

/* Adds the file as evidence, and the fix that takes it out of the search. */
void explain_stub(const struct facts *facts, struct finding *finding, const struct file *stub,
                  enum api api);

#endif
