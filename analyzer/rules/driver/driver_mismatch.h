/* libcuda is not from the same release as the kernel module. The status does not say why: an
 * upgrade without a reboot gives 803 or 804, as cuda-compat does, and a Linux driver in WSL gives
 * 100. */
#ifndef CUDAWHY_RULES_DRIVER_DRIVER_MISMATCH_H
#define CUDAWHY_RULES_DRIVER_DRIVER_MISMATCH_H

#include "findings/finding.h"

/* For a running process that has a driver loaded, and no failed call to go by. NULL if the versions
 * show no mismatch. */
struct finding *report_mismatch_by_versions(const struct facts *facts);

bool is_older_than_the_module(const struct host *host, const struct file *driver);

/* Adds the evidence and the fix for such a file. */
void explain_older_than_the_module(const struct facts *facts, struct finding *finding,
                                   const struct file *loaded);

#endif
