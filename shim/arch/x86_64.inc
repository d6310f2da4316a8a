/* The x86-64 part of macros.inc. */
#include <cet.h>

/* Seven pushes keep the stack aligned to 16 bytes. rax is saved because a variadic call passes its
 * count of vector arguments there. */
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
