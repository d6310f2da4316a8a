/* The aarch64 code that cannot be written in C. It mirrors x86_64.S, which explains each part. */
#include "arch/cpu.h"
#include "arch/macros.inc"

/* Entry N loads &thunks[N] into x17, which never holds an argument, and jumps to that thunk's
 * trampoline. */
	.globl thunk_code
	.hidden thunk_code
	.type thunk_code, %function
	.p2align 4
thunk_code:
	.cfi_startproc
	.set index, 0
	.rept THUNK_COUNT
	adrp x17, thunks + index * THUNK_SIZE
	add x17, x17, :lo12:thunks + index * THUNK_SIZE
	ldr x16, [x17, #THUNK_TRAMPOLINE]
	br x16
	.set index, index + 1
	.endr
	.cfi_endproc
	.size thunk_code, . - thunk_code

	.globl cudawhy_watched_call
	.hidden cudawhy_watched_call
	.type cudawhy_watched_call, %function
	.balign TRAMPOLINE_CODE_SIZE
cudawhy_watched_call:
	.set words, 0
	.rept MAX_STACK_WORDS + 1
	.cfi_startproc
	ENTER 48
	stp x0, x1, [sp, #16]
	stp x17, x2, [sp, #32]
	.if words % 2
	ldr x9, [x29, #48 + 8 * (words - 1)]
	str x9, [sp, #-16]!
	.endif
	.set pair, words / 2
	.rept words / 2
	.set pair, pair - 1
	ldp x9, x10, [x29, #48 + 16 * pair]
	stp x9, x10, [sp, #-16]!
	.endr
	ldr x16, [x17, #THUNK_TARGET]
	blr x16
	ldr x17, [x29, #32]
	ldr w9, [x17, #THUNK_REPORTS_SUCCESS]
	orr w9, w9, w0
	cbnz w9, .Lreport
	LEAVE 48
	ret
	.cfi_endproc
	.set words, words + 1
	.org cudawhy_watched_call + words * TRAMPOLINE_CODE_SIZE
	.endr

.Lreport:
	.cfi_startproc
	.cfi_def_cfa x29, 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	ldr x4, [x29, #40]
	str x0, [x29, #40]
	mov x1, x0
	mov x0, x17
	ldp x2, x3, [x29, #16]
	ldr x5, [x29, #8]
	adrp x16, thunk_return_handler
	ldr x16, [x16, #:lo12:thunk_return_handler]
	blr x16
	ldr x0, [x29, #40]
	LEAVE 48
	ret
	.cfi_endproc
	.size cudawhy_watched_call, . - cudawhy_watched_call

	.globl save_registers
	.hidden save_registers
	.type save_registers, %function
save_registers:
	.cfi_startproc
	.irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	str x\number, [x0, #\number * 8]
	.endr
	mov x9, sp
	stp x9, x30, [x0, #31 * 8]
	ret
	.cfi_endproc
	.size save_registers, . - save_registers

	.globl memcpy, memset
	.hidden memcpy, memset
	.type memcpy, %function
memcpy:
	.cfi_startproc
	cbz x2, 2f
1:	sub x2, x2, #1
	ldrb w3, [x1, x2]
	strb w3, [x0, x2]
	cbnz x2, 1b
2:	ret
	.cfi_endproc
	.size memcpy, . - memcpy

	.type memset, %function
memset:
	.cfi_startproc
	cbz x2, 2f
1:	sub x2, x2, #1
	strb w1, [x0, x2]
	cbnz x2, 1b
2:	ret
	.cfi_endproc
	.size memset, . - memset

/* The data that the code above reads. cuda/thunks.c declares both with their C types. */
	.bss
	.globl thunk_return_handler
	.hidden thunk_return_handler
	.type thunk_return_handler, %object
	.balign 8
thunk_return_handler:
	.zero 8
	.size thunk_return_handler, . - thunk_return_handler

	.section .bss.large, "aw", %nobits
	.globl thunks
	.hidden thunks
	.type thunks, %object
	.balign 4096
thunks:
	.zero THUNK_COUNT * THUNK_SIZE
	.size thunks, . - thunks
