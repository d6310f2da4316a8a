/* The files embedded in the program, each as a `struct bytes`. The Makefile gives their paths. */
.macro embed name, path
    .section .rodata
    .balign 16
1:  .incbin "\path"
2:
    .section .data.rel.ro, "aw"
    .balign 8
    .globl \name
    .hidden \name
\name:
    .quad 1b, 2b - 1b
.endm

embed EMBEDDED_SHIM, SHIM_FILE
embed EMBEDDED_PROBE, PROBE_FILE
embed EMBEDDED_LICENCE, "LICENSE"
embed EMBEDDED_NOTICES, NOTICES_FILE

.section .note.GNU-stack, "", %progbits
