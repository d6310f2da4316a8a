#include "nvidia/driver_parts.h"

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"

/* The capabilities are those of libnvidia-container's nvc_info.c. */
static const struct driver_part parts[] = {
    {"libnvidia-ml", "utility", "libnvidia-ml1", "libnvidia-compute"},
    {"libnvidia-ptxjitcompiler", "compute", "libnvidia-ptxjitcompiler1", "libnvidia-compute"},
    {"libnvidia-nvvm", "compute", NULL, NULL},
    {"libnvidia-gpucomp", "compute", NULL, NULL},
    {"libnvidia-fatbinaryloader", "compute", NULL, NULL},
    {"libnvidia-encode", "video", "libnvidia-encode1", "libnvidia-encode"},
    {"libnvcuvid", "video", "libnvcuvid1", "libnvidia-decode"},
    {"libnvidia-opticalflow", "video", NULL, NULL},
    {"libnvoptix", "graphics", NULL, NULL},
};

const struct driver_part *driver_part_of(const char *name)
{
    const char *stem = library_stem(name);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (equal(stem, parts[i].stem))
            return &parts[i];
    return NULL;
}
