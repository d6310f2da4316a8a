/* Routes watched functions through thunks. The shim exports no CUDA symbol. It edits the symbol
 * table of each provider (an object that defines a watched function), so every look-up still finds
 * the library that it would have found without the shim. */
#ifndef CUDAWHY_SHIM_CUDA_PATCH_H
#define CUDAWHY_SHIM_CUDA_PATCH_H

#include "rt/elf_image.h"
#include "rt/nolibc.h"

/* Points the object's watched symbols at thunks, which redirects all later look-ups. Returns
 * whether the object is a provider. The caller must hold the lock. */
bool patch_provider(const struct dl_phdr_info *object, const struct image *image);

/* Redirects the object's relocated slots that already point into a provider between `start` and
 * `end`. The caller must hold the lock. */
void patch_slots(const struct dl_phdr_info *object, const struct image *image, uintptr_t start,
                 uintptr_t end);

/* Whether patch_provider has run on this mapping. False for a library that was unloaded and then
 * loaded again at the same address. */
bool provider_is_patched(const struct image *image);

#endif
