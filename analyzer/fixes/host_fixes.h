/* Fixes for a missing driver or GPU. They depend on the kind of host: bare metal, container, Slurm
 * job, WSL or Jetson. */
#ifndef CUDAWHY_FIXES_HOST_FIXES_H
#define CUDAWHY_FIXES_HOST_FIXES_H

#include "findings/finding.h"

enum missing_from_host { MISSING_DRIVER_LIBRARY, MISSING_DEVICE };

struct fix fix_for_host(const struct facts *facts, enum missing_from_host missing);

/* A fix that root must run on the host, even if the program is in a container. `commands` holds one
 * command per line, and may be NULL. */
struct fix fix_on_host(const struct facts *facts, const char *summary, const char *commands);

enum slurm { SLURM_ABSENT, SLURM_WITHOUT_GPU, SLURM_WITH_GPU };
enum slurm slurm_job_of(const struct process *process);
extern const char ASK_SLURM[];

/* How to give this kind of container a GPU, as in "start the container with `docker run --gpus
 * all`". NULL outside a container. */
const char *container_advice(const struct host *host);

#endif
