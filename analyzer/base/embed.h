/* Embeds a text file in the program. */
#ifndef CUDAWHY_BASE_EMBED_H
#define CUDAWHY_BASE_EMBED_H

/* Defines `const char name[]`. The path is from the top of the repository, where make runs, and
 * the Makefile must name it as a prerequisite. */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n"                                                                  \
            ".balign 16\n" #name ":\n"                                                             \
            ".incbin \"" path "\"\n"                                                               \
            ".byte 0\n"                                                                            \
            ".popsection")

#endif
