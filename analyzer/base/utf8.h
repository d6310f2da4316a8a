/* Encodes and decodes one UTF-8 character at a time. */
#ifndef CUDAWHY_BASE_UTF8_H
#define CUDAWHY_BASE_UTF8_H

#include <stddef.h>

/* Writes one to four bytes, and returns the position after them. */
char *encode_utf8(char *out, unsigned code_point);

/* Returns the length of the character that `text` starts with, or 0 if it is malformed. */
size_t decode_utf8(const char *text, unsigned *code_point);

#endif
