#include "output/stdio_hooks.h"

#include <stdio.h>

#include "output/descriptors.h"
#include "rt/elf_image.h"
#include "rt/next_symbol.h"
#include "rt/protected_memory.h"

enum { WRITE_ENTRY = 15 }; /* of glibc's struct _IO_jump_t */

typedef ssize_t stream_writer(FILE *, const char *, ssize_t);

static stream_writer *glibc_write;

/* If nothing has used stderr yet, perror writes to a new stream on a copy of its descriptor. That
 * is the first stream that it writes to, and no other is recorded if it never returns. */
static _Thread_local struct {
    bool is_running;
    FILE *stream;
} in_perror;

__attribute__((noinline)) static ssize_t write_and_keep(FILE *stream, const char *bytes,
                                                        ssize_t size, struct tail *tail)
{
    ssize_t written = glibc_write(stream, bytes, size);
    if (written > 0)
        tail_add(tail, bytes, (size_t)written);
    return written;
}

static ssize_t write_stream(FILE *stream, const char *bytes, ssize_t size)
{
    struct tail *tail = tail_of(stream->_fileno);
    if (in_perror.is_running && (!in_perror.stream || in_perror.stream == stream)) {
        in_perror.stream = stream;
        tail = tail_of(STDERR_FILENO);
    }
    return tail ? write_and_keep(stream, bytes, size, tail) : glibc_write(stream, bytes, size);
}

EXPORTED void perror(const char *prefix)
{
    in_perror.stream = NULL;
    in_perror.is_running = true;
    NEXT(perror)(prefix);
    in_perror.is_running = false;
}

static stream_writer **write_entry_of(const struct image *libc, const char *table)
{
    const Elf64_Sym *symbol = image_find_variable(libc, table);
    if (!symbol || symbol->st_size <= WRITE_ENTRY * sizeof glibc_write)
        return NULL;
    stream_writer **entry = (stream_writer **)(libc->base + symbol->st_value) + WRITE_ENTRY;
    return *entry == glibc_write ? entry : NULL;
}

/* The tables for narrow and for wide streams are neighbours, so one change of protection serves. */
static int install_if_libc(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const struct image *libc = data;
    if (object->dlpi_addr != libc->base)
        return 0;
    stream_writer **narrow = write_entry_of(libc, "_IO_file_jumps");
    stream_writer **wide = write_entry_of(libc, "_IO_wfile_jumps");
    if (!narrow)
        return 1;
    int protection = protection_at(object, (uintptr_t)narrow);
    if (!wide || protection_at(object, (uintptr_t)wide) != protection)
        wide = narrow;
    stream_writer **first = narrow < wide ? narrow : wide;
    size_t length = (size_t)((narrow < wide ? wide : narrow) + 1 - first) * sizeof *first;
    if (begin_writing(first, length, protection)) {
        *narrow = *wide = write_stream;
        end_writing(first, length, protection);
    }
    return 1;
}

void stdio_hooks_install(void)
{
    const struct image *libc = libc_image();
    const Elf64_Sym *symbol = image_find_function(libc, "_IO_file_write");
    if (!symbol)
        return;
    glibc_write = (stream_writer *)(libc->base + symbol->st_value);
    glibc_functions()->dl_iterate_phdr(install_if_libc, (void *)libc);
}
