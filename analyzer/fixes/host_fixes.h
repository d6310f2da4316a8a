/* Advice on getting a driver or a GPU, which differs by the kind of host. */
#ifndef CUDAWHY_FIXES_HOST_FIXES_H
#define CUDAWHY_FIXES_HOST_FIXES_H

#include "analysis/facts.h"

enum host_lack { LACKS_DRIVER_LIBRARY, LACKS_DEVICE };

struct fix fix_for_host(const struct facts *facts, enum host_lack lack);

/* A fix for root to run on the machine itself, even if the program is in a container.
 * `commands` has one on each line, and may be NULL. */
struct fix fix_on_host(const struct facts *facts, const char *summary, const char *commands);

enum slurm { SLURM_ABSENT, SLURM_WITHOUT_GPU, SLURM_WITH_GPU };
enum slurm slurm_job_of(const struct process *process);
extern const char ASK_SLURM[];

/* "start the container with `docker run --gpus all`"; NULL outside one. */
const char *container_advice(const struct host *host);

#endif
