/* The aarch64 part of macros.inc. */

/* ENTER and LEAVE push and pop a frame of `size` bytes, with unwind information. */
.macro ENTER size
	stp x29, x30, [sp, #-\size]!
	.cfi_def_cfa_offset \size
	.cfi_offset x29, -\size
	.cfi_offset x30, 8 - \size
	mov x29, sp
	.cfi_def_cfa_register x29
.endm

.macro LEAVE size
	mov sp, x29
	ldp x29, x30, [sp], #\size
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa sp, 0
.endm

/* x8 is saved too, because it holds the address for a struct that is returned by value. */
.macro HOOK name, before
	.globl \name
	.type \name, %function
	.p2align 4
\name:
	.cfi_startproc
	ENTER 96
	stp x0, x1, [sp, #16]
	stp x2, x3, [sp, #32]
	stp x4, x5, [sp, #48]
	stp x6, x7, [sp, #64]
	str x8, [sp, #80]
	mov x3, x30
	bl \before
	mov x16, x0
	ldp x0, x1, [sp, #16]
	ldp x2, x3, [sp, #32]
	ldp x4, x5, [sp, #48]
	ldp x6, x7, [sp, #64]
	ldr x8, [sp, #80]
	LEAVE 96
	br x16
	.cfi_endproc
	.size \name, . - \name
.endm
