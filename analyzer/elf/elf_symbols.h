/* What a library imports and exports, with the symbols' versions. */
#ifndef CUDAWHY_ELF_ELF_SYMBOLS_H
#define CUDAWHY_ELF_ELF_SYMBOLS_H

#include "elf/elf_file.h"

struct import {
    const char *symbol;            /* NULL for the need of a whole version */
    const char *version, *library; /* both NULL if the symbol has no version */
};

struct elf_symbols;

/* NULL if the file has no table that can be read. All is valid until the file is closed. */
struct elf_symbols *elf_symbols_of(const struct elf_file *elf);

/* The versions that it needs, and then the symbols. Weak ones, which may be absent, are left out.
 */
struct list elf_symbols_imports(const struct elf_symbols *symbols);

/* As the loader judges: a library without versions satisfies any. `version` may be NULL. */
bool elf_symbols_define(struct elf_symbols *symbols, const char *name, const char *version);
bool elf_symbols_have_version(const struct elf_symbols *symbols, const char *version);

/* The export that starts most like `name`, and how many bytes the two share. */
struct likeness {
    const char *symbol;
    size_t shared;
};

struct likeness elf_symbols_most_like(const struct elf_symbols *symbols, const char *name);

#endif
