/* The x86-64 part of macros.inc. */
#include <cet.h>

/* Calls BEFORE(argument 0, 1, 2, return address), then jumps to what that returns.
 * glibc takes RUNPATH, $ORIGIN and the RTLD_NEXT scope from the return address, so the real
 * function must find the program's own on the stack. */
.macro HOOK name, before
	.globl \name
	.type \name, @function
	.p2align 4
\name:
	.cfi_startproc
	endbr64
	.irp register, rax, r9, r8, rcx, rdx, rsi, rdi
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
	mov 56(%rsp), %rcx
	call \before
	mov %rax, %r11
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
	jmp *%r11
	.cfi_endproc
	.size \name, . - \name
.endm
