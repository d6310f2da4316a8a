/* The libraries, other than libcuda, that only NVIDIA's driver provides. */
#ifndef CUDAWHY_NVIDIA_DRIVER_PARTS_H
#define CUDAWHY_NVIDIA_DRIVER_PARTS_H

struct driver_part {
    const char *stem;
    const char *capability; /* in NVIDIA_DRIVER_CAPABILITIES, which gives it to a container */
    const char *debian;     /* its package beside libcuda1; may be NULL */
    const char *ubuntu;     /* NAME in "NAME-550", beside libnvidia-compute-550; may be NULL */
};

/* Takes a name or a path. NULL if it is not such a library. */
const struct driver_part *driver_part_of(const char *name);

#endif
