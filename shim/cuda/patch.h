/* Routes watched functions through thunks. The shim exports no CUDA symbol: it edits where the
 * provider's own symbols point, so every look-up still finds the library that it would have. */
#ifndef CUDAWHY_SHIM_CUDA_PATCH_H
#define CUDAWHY_SHIM_CUDA_PATCH_H

#include "rt/elf_image.h"
#include "rt/nolibc.h"

/* The first three need the lock. */

/* Covers every later look-up. Returns whether the object provides a watched function. */
bool patch_provider(const struct dl_phdr_info *object, const struct image *image);

/* Covers look-ups already made, of providers that lie between start and end. */
void patch_slots(const struct dl_phdr_info *object, const struct image *image, uintptr_t start,
                 uintptr_t end);

/* Whether patch_provider has run on this mapping, as opposed to an earlier one of its file. */
bool provider_is_patched(const struct image *image);

#endif
