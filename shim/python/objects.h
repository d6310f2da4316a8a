/* Reads Python's objects without the GIL. The kernel does the reading, so any address is safe:
 * finalisation unmaps the frames of a daemon thread even while that thread is walking them. */
#ifndef CUDAWHY_SHIM_PYTHON_OBJECTS_H
#define CUDAWHY_SHIM_PYTHON_OBJECTS_H

#include "python/interpreter.h"

struct python_reader {
    const struct python_layout *layout;
    long memory;                   /* a descriptor */
    uintptr_t code_type, str_type; /* once they have been recognised */
    uint8_t chunk[1024];           /* for whoever reads something long */
};

bool python_reader_open(struct python_reader *reader, const struct python_layout *layout);
void python_reader_close(const struct python_reader *reader);

/* False unless all of it could be read. */
bool python_read(const struct python_reader *reader, uintptr_t address, void *copy, size_t size);
/* 0 if it cannot be read. */
uintptr_t python_read_word(const struct python_reader *reader, uintptr_t address);

/* The start of an object or a frame: enough to hold the fields that a layout names, but locals. */
union python_head {
    uintptr_t words[26];
    int32_t ints[52];
    uint8_t bytes[208];
};

#define WORD_AT(head, offset) ((head).words[(offset) / sizeof(uintptr_t)])
#define INT_AT(head, offset) ((head).ints[(offset) / sizeof(int32_t)])

/* False unless it is a code object of the size that the layout expects. */
bool python_read_code(struct python_reader *reader, uintptr_t address, union python_head *code);

/* Gives a str as the bytes of a UTF-8 file name. False if it is no str, is empty or does not fit.
 */
bool python_read_text(struct python_reader *reader, uintptr_t address, struct buffer text);

struct python_span {
    uintptr_t start;
    size_t size;
};

struct python_span python_bytes_of(const struct python_reader *reader, uintptr_t bytes_object);

#endif
