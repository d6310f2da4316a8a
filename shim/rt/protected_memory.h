/* Writes to pages of a loaded object that the loader has made read-only. */
#ifndef CUDAWHY_SHIM_RT_PROTECTED_MEMORY_H
#define CUDAWHY_SHIM_RT_PROTECTED_MEMORY_H

#include <link.h>

#include "rt/nolibc.h"

/* The PROT_* flags that the loader gave this address, or -1 if it is outside the object. */
int protection_at(const struct dl_phdr_info *object, uintptr_t address);

/* Makes the range writable; `protection` comes from protection_at. Returns false if the kernel
 * refuses. Code on the same pages stays executable, since another thread may be running it. */
bool begin_writing(const void *bytes, size_t size, int protection);
/* Restores the protection after a successful begin_writing. */
void end_writing(const void *bytes, size_t size, int protection);

/* All three steps, for one word. Returns false if it could not be written. */
bool write_word(const struct dl_phdr_info *object, uintptr_t *word, uintptr_t value);

#endif
