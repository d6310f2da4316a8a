/* Every assembly file of the shim includes this first. It marks the stack as not executable,
 * selects the text section and defines this macro for the CPU:
 *
 *     HOOK name, before
 *
 * HOOK defines the exported function `name`. That calls `before(argument 0, argument 1, argument 2,
 * return address)`, restores the arguments, and jumps to the address that `before` returned. The
 * function it jumps to therefore sees the program's own arguments and return address, and no frame
 * of the shim's appears in a backtrace. */
#ifdef __aarch64__
#include "arch/aarch64.inc"
#else
#include "arch/x86_64.inc"
#endif

	.section .note.GNU-stack, "", %progbits
	.text
