/* The x86-64 code that cannot be written in C. A call of a watched function goes through that
 * function's entry in thunk_code, and then through the trampoline for its number of stack
 * arguments. */
#include "arch/cpu.h"
#include "arch/macros.inc"

/* Entry N loads &thunks[N] into r11, which never holds an argument, and jumps to that thunk's
 * trampoline. */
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
	jmp *THUNK_TRAMPOLINE(%r11)
	.balign THUNK_CODE_SIZE
	.set index, index + 1
	.endr
	.cfi_endproc
	.size thunk_code, . - thunk_code

/* Trampoline N copies N words of stack arguments and calls the thunk's target. It copies no more
 * than that, since a longer read could run off the top of a fiber's stack. It has a real frame with
 * unwind information, so that exceptions and longjmp pass through it. The copy is unrolled for
 * speed.
 *
 * The trampolines lie TRAMPOLINE_CODE_SIZE apart. The symbol's name is what a user sees in a
 * backtrace. */
	.globl cudawhy_watched_call
	.hidden cudawhy_watched_call
	.type cudawhy_watched_call, @function
	.balign TRAMPOLINE_CODE_SIZE
cudawhy_watched_call:
	.set words, 0
	.rept MAX_STACK_WORDS + 1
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
	/* Load each pair of words in two halves: one wide load would stall on the caller's two
	 * separate stores. xmm15 never holds an argument. */
	.rept words / 2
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
	.org cudawhy_watched_call + words * TRAMPOLINE_CODE_SIZE, 0xcc
	.endr

/* The call failed, or its success is to be reported. Call the return handler with the saved
 * arguments, and preserve the result in rax and rdx. */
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

/* Declared in cpu.h. */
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

/* Compilers emit calls to these two functions. Private copies keep those calls away from a
 * sanitizer's interceptors. */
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
