/* Facts about the CPU that this build is for. */
#ifndef CUDAWHY_THIS_CPU_H
#define CUDAWHY_THIS_CPU_H

#include <elf.h>

#if defined __x86_64__
#define CPU_NAME "x86_64"
enum {
    ELF_MACHINE = EM_X86_64,
    LOADER_CACHE_FLAGS = 0x0303,
    DWARF_STACK_POINTER = 7,
    DWARF_PROGRAM_COUNTER = 16,
};
#elif defined __aarch64__
#define CPU_NAME "aarch64"
enum {
    ELF_MACHINE = EM_AARCH64,
    LOADER_CACHE_FLAGS = 0x0a03,
    DWARF_STACK_POINTER = 31,
    DWARF_PROGRAM_COUNTER = 32,
};
#else
#error "cudawhy is written for x86-64 and aarch64"
#endif

/* Debian's multiarch name, which is the subdirectory for this CPU's libraries. */
#define MULTIARCH CPU_NAME "-linux-gnu"

#endif
