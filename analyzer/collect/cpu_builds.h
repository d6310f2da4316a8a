/* Tells a framework's build for the CPU alone from its files. */
#ifndef CUDAWHY_COLLECT_CPU_BUILDS_H
#define CUDAWHY_COLLECT_CPU_BUILDS_H

#include "elf/elf_file.h"

/* The framework's name, if the file is the core of such a build; else NULL. */
const char *cpu_build_of(const struct file *file, const struct elf_file *elf);

#endif
