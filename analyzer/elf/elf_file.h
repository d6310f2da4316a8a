/* Facts read out of an ELF file, without running it. */
#ifndef CUDAWHY_ELF_ELF_FILE_H
#define CUDAWHY_ELF_ELF_FILE_H

#include <libelf.h>

#include "base/text.h"
#include "trace/records.h"

struct elf_file {
    int descriptor;
    Elf *elf; /* NULL if the file has a problem */
    const char *interpreter;
};

/* Fills in what the loader would read of file->path, or file->problem. Always close it. */
struct elf_file elf_file_open(struct file *file);
void elf_file_close(struct elf_file *elf);

/* Empty if there is none. Valid until the file is closed. */
struct bytes elf_file_section(const struct elf_file *elf, const char *name);

/* The same, by the address that the file was linked for. */
struct bytes elf_file_memory(const struct elf_file *elf, uint64_t address, uint64_t size);

/* The function whose bytes include this address; NULL if no symbol says. */
const char *elf_file_function_at(const struct elf_file *elf, uint64_t address);

/* The 32-bit value of the first exported object that matches a shell pattern; 0 if none does. */
uint32_t elf_file_constant(const struct elf_file *elf, const char *pattern);

bool elf_file_imports_symbols(const struct elf_file *elf);

#endif
