/* Reads the dynamic section of an object that the loader has mapped. A struct image points into
 * that mapping, and is valid until the object is unloaded. */
#ifndef CUDAWHY_SHIM_RT_ELF_IMAGE_H
#define CUDAWHY_SHIM_RT_ELF_IMAGE_H

#include <link.h>
#include <stddef.h>
#include <stdint.h>

struct relocations {
    const Elf64_Rela *first;
    size_t count;
};

struct image {
    uintptr_t base;
    const char *soname;
    const char *strings;
    Elf64_Sym *symbols;
    Elf64_Dyn *symbols_entry; /* the DT_SYMTAB entry */
    const Elf64_Half *symbol_versions;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
    struct relocations data_slots; /* without relative relocations, which name no symbol */
    struct relocations call_slots;
};

struct image image_read(uintptr_t base, Elf64_Dyn *dynamic);

/* The default version of a function that this object defines, or NULL. */
const Elf64_Sym *image_find_function(const struct image *image, const char *name);

/* The same for a variable. */
const Elf64_Sym *image_find_variable(const struct image *image, const char *name);

size_t image_symbol_count(const struct image *image);

static inline int symbol_is_defined_function(const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

#endif
