/* The hooks on write, writev and dup2. Each makes the program's call first, and then notes only
 * what that call did. */
#include <sys/uio.h>

#include "output/descriptors.h"
#include "rt/next_symbol.h"

/* Another library may define `write` with more parameters, so all six registers are passed on. */
typedef ssize_t write_function(long, const char *, size_t, long, long, long);

static write_function find_and_write;
static write_function *next_write = find_and_write;

static ssize_t find_and_write(long descriptor, const char *bytes, size_t size, long d, long e,
                              long f)
{
    next_write = next_symbol("write");
    return next_write(descriptor, bytes, size, d, e, f);
}

/* Not inlined, so that a write to any other descriptor needs no frame. */
__attribute__((noinline)) static ssize_t write_and_keep(long descriptor, const char *bytes,
                                                        size_t size, long d, long e, long f)
{
    ssize_t written = next_write(descriptor, bytes, size, d, e, f);
    struct tail *tail = tail_of((int)descriptor);
    if (tail && written > 0 && (size_t)written <= size)
        tail_add(tail, bytes, (size_t)written);
    return written;
}

EXPORTED write_function write_hook __asm__("write");

ssize_t write_hook(long descriptor, const char *bytes, size_t size, long d, long e, long f)
{
    if (tail_of((int)descriptor))
        return write_and_keep(descriptor, bytes, size, d, e, f);
    return next_write(descriptor, bytes, size, d, e, f);
}

EXPORTED ssize_t writev(int descriptor, const struct iovec *pieces, int count)
{
    struct tail *tail = tail_of(descriptor);
    if (!tail)
        return NEXT(writev)(descriptor, pieces, count);
    ssize_t written = NEXT(writev)(descriptor, pieces, count);
    size_t rest = written > 0 ? (size_t)written : 0;
    for (int i = 0; i < count && rest; i++) {
        size_t size = pieces[i].iov_len < rest ? pieces[i].iov_len : rest;
        if (size)
            tail_add(tail, pieces[i].iov_base, size);
        rest -= size;
    }
    return written;
}

EXPORTED int dup2(int original, int copy)
{
    int result = NEXT(dup2)(original, copy);
    if (result >= 0)
        descriptors_note_copy(original, copy);
    return result;
}
