/* What a library imports and exports, with the symbols' versions. */
#ifndef CUDAWHY_ELF_ELF_SYMBOLS_H
#define CUDAWHY_ELF_ELF_SYMBOLS_H

#include "elf/elf_file.h"

struct import {
    const char *symbol;            /* NULL if this is the requirement of a version */
    const char *version, *library; /* both NULL if the symbol has no version */
};

struct elf_symbols;

/* NULL if the file has no readable dynamic symbol table. The result, and every string that comes
 * from it, is valid until the file is closed. */
struct elf_symbols *elf_symbols_of(const struct elf_file *elf);

/* The required versions, and then the imported symbols. Weak ones are left out. */
LIST(struct import) elf_symbols_imports(const struct elf_symbols *symbols);

/* Copies of the exported names that `is_wanted` accepts, which outlive the file. */
LIST(const char) elf_symbols_exports(const struct elf_symbols *symbols,
                                     bool (*is_wanted)(const char *name));

/* As for the loader, a library without symbol versions satisfies any. `version` may be NULL. */
bool elf_symbols_define(struct elf_symbols *symbols, const char *name, const char *version);
bool elf_symbols_have_version(const struct elf_symbols *symbols, const char *version);

/* The exported symbol with the longest prefix in common with `name`, and that prefix's length. */
struct similar_symbol {
    const char *symbol;
    size_t shared;
};

struct similar_symbol elf_symbols_most_similar(const struct elf_symbols *symbols, const char *name);

#endif
