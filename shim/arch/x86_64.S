/* The code that cannot be C: hooks that leave no frame, and thunks for any signature. */
#include "arch/cpu.h"
#include "arch/macros.inc"

/* Entry N puts &thunks[N] in r11, which no call uses, and goes on to that thunk's copier. */
	.globl thunk_code
	.hidden thunk_code
	.type thunk_code, @function
	.p2align 4
thunk_code:
	.cfi_startproc
	.set index, 0
	.rept THUNK_COUNT
	endbr64
	lea thunks + index * THUNK_SIZE(%rip), %r11
	jmp *THUNK_COPIER(%r11)
	.balign THUNK_CODE_SIZE
	.set index, index + 1
	.endr
	.cfi_endproc
	.size thunk_code, . - thunk_code

/* Copier N calls the target with N words on the stack: more could run off the top of a fiber's.
 * It has a real frame, so that exceptions and longjmp pass through, and no loop, for speed. */
	.globl cudawhy_watched_call
	.hidden cudawhy_watched_call
	.type cudawhy_watched_call, @function
	.balign COPIER_CODE_SIZE
cudawhy_watched_call:
	.set words, 0
	.rept MOST_STACK_WORDS + 1
	.cfi_startproc
	endbr64
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	push %r11
	push %rdi
	push %rsi
	push %rdx
	.if words % 2
	push %rax /* keeps the stack aligned */
	push 8 + 8 * words(%rbp)
	.endif
	sub $16 * (words / 2), %rsp
	.set word, 0
	.rept words / 2 /* one wide load would stall on the caller's two stores; no call uses xmm15 */
	movq 16 + 16 * word(%rbp), %xmm15
	movhps 24 + 16 * word(%rbp), %xmm15
	movups %xmm15, 16 * word(%rsp)
	.set word, word + 1
	.endr
	call *THUNK_TARGET(%r11)
	mov -8(%rbp), %r11
	mov THUNK_REPORTS_SUCCESS(%r11), %r10d
	or %eax, %r10d
	jnz .Lreport
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_endproc
	.set words, words + 1
	.org cudawhy_watched_call + words * COPIER_CODE_SIZE, 0xcc
	.endr

.Lreport:
	.cfi_startproc
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
	push %rax
	push %rdx
	mov %r11, %rdi
	mov %rax, %rsi
	mov -16(%rbp), %rdx
	mov -24(%rbp), %rcx
	mov -32(%rbp), %r8
	mov 8(%rbp), %r9
	call *thunk_return_handler(%rip)
	pop %rdx
	pop %rax
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_endproc
	.size cudawhy_watched_call, . - cudawhy_watched_call

/* Stores what an unwinder needs of the caller, by DWARF's register numbers. */
	.globl save_registers
	.hidden save_registers
	.type save_registers, @function
save_registers:
	.cfi_startproc
	mov %rbx, 3 * 8(%rdi)
	mov %rbp, 6 * 8(%rdi)
	lea 8(%rsp), %rax
	mov %rax, 7 * 8(%rdi)
	.irp number, 12, 13, 14, 15
	mov %r\number, \number * 8(%rdi)
	.endr
	mov (%rsp), %rax
	mov %rax, 16 * 8(%rdi)
	ret
	.cfi_endproc
	.size save_registers, . - save_registers

/* Compilers emit calls to these two; private copies keep them from a sanitizer's interceptors. */
	.globl memcpy, memset
	.hidden memcpy, memset
	.type memcpy, @function
memcpy:
	.cfi_startproc
	mov %rdi, %rax
	mov %rdx, %rcx
	rep movsb
	ret
	.cfi_endproc
	.size memcpy, . - memcpy

	.type memset, @function
memset:
	.cfi_startproc
	mov %rdi, %r8
	mov %esi, %eax
	mov %rdx, %rcx
	rep stosb
	mov %r8, %rax
	ret
	.cfi_endproc
	.size memset, . - memset

/* The data that the code above reads. cuda/thunks.c declares both with their C types. */
	.bss
	.globl thunk_return_handler
	.hidden thunk_return_handler
	.type thunk_return_handler, @object
	.balign 8
thunk_return_handler:
	.zero 8
	.size thunk_return_handler, . - thunk_return_handler

	.section .bss.large, "aw", @nobits
	.globl thunks
	.hidden thunks
	.type thunks, @object
	.balign 4096
thunks:
	.zero THUNK_COUNT * THUNK_SIZE
	.size thunks, . - thunks
