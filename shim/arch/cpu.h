/* The constants that the C and the assembly share, and the C interface to this CPU's code. */
#ifndef CUDAWHY_SHIM_ARCH_CPU_H
#define CUDAWHY_SHIM_ARCH_CPU_H

#define THUNK_COUNT 8192
#define THUNK_CODE_SIZE 16
#define MAX_STACK_WORDS 32
#define TRAMPOLINE_CODE_SIZE 512

/* The layout of struct thunk. cuda/thunks.c checks it at compile time. */
#define THUNK_SIZE 40
#define THUNK_TARGET 0
#define THUNK_TRAMPOLINE 8
#define THUNK_REPORTS_SUCCESS 16

#ifndef __ASSEMBLER__
#include <stdint.h>

#include "this_cpu.h"
#ifdef __aarch64__
#include "arch/aarch64.h"
#else
#include "arch/x86_64.h"
#endif

/* Stores the caller's callee-saved registers, stack pointer and program counter, indexed by their
 * DWARF numbers. That is all that an unwinder needs. */
void save_registers(uint64_t *registers);
#endif

#endif
