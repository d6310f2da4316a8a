/* System calls and string handling without libc, whose versions would set errno, act as
 * cancellation points, and run whatever the program or a sanitizer has interposed. */
#ifndef CUDAWHY_SHIM_RT_NOLIBC_H
#define CUDAWHY_SHIM_RT_NOLIBC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "arch/cpu.h"

#define EXPORTED __attribute__((visibility("default")))
/* For static arrays of a page or more. The linker sorts sections by name, so these follow the small
 * variables, which then share a page and cost one page fault. Most processes use only the start of
 * each array, and the alignment keeps that part on one page whatever the link order. */
#define LARGE_TABLE __attribute__((section(".bss.large"), aligned(4096)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* SYS(name, arguments...) gives the result, or minus the error number. */
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...)                                                    \
    system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

size_t text_length(const char *text);
bool text_equal(const char *a, const char *b);
/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_contains(const char *text, const char *part);
/* What follows the last slash. */
const char *text_file_name(const char *path);
uint64_t text_hash(const char *text);
uint64_t hash_mix(uint64_t hash, uint64_t value);

/* Text built in the caller's memory. It is always terminated. */
struct buffer {
    char *bytes;
    size_t capacity;
    size_t length;
    bool overflowed;
};

#define BUFFER_OVER(array) ((struct buffer){.bytes = (array), .capacity = sizeof(array)})

void buffer_add_byte(struct buffer *buffer, char byte);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_add_span(struct buffer *buffer, const char *start, const char *end);
/* Adds the working folder, then the path. False if there is no such folder, or no room. */
bool buffer_add_absolute(struct buffer *buffer, const char *relative);
void buffer_add_number(struct buffer *buffer, int64_t number);

/* The value in a "NAME=value" entry; NULL if the entry is another variable's. */
const char *entry_value(const char *entry, const char *name);
/* The first such entry's place in the environment, or NULL. */
char **environment_entry(char *const *environment, const char *name);
const char *environment_value(const char *name);

/* Zeroed memory from the kernel, or NULL. */
void *map_memory(size_t size);

int64_t microseconds_now(void);

#endif
