/* Installs the shim's hooks when it was loaded by dlopen. It then follows libc in the symbol search
 * order, so the loader binds nothing to its exported functions. */
#ifndef CUDAWHY_SHIM_DL_LATE_HOOKS_H
#define CUDAWHY_SHIM_DL_LATE_HOOKS_H

#include "rt/elf_image.h"

/* Points the object's import slots at the hooks that a preloaded shim would have provided. The
 * object is mapped from `start` to `end`. The caller must hold the lock. */
void late_hooks_install(const struct dl_phdr_info *object, const struct image *image,
                        uintptr_t start, uintptr_t end);

#endif
