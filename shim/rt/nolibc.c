#include "rt/nolibc.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

size_t text_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

const char *text_skip_prefix(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

bool text_equal(const char *a, const char *b)
{
    const char *rest = text_skip_prefix(a, b);
    return rest && !*rest;
}

bool text_contains(const char *text, const char *part)
{
    for (; *text; text++)
        if (text_skip_prefix(text, part))
            return true;
    return false;
}

const char *text_basename(const char *path)
{
    for (const char *byte = path; *byte; byte++)
        if (*byte == '/')
            path = byte + 1;
    return path;
}

uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

uint64_t text_hash(const char *text)
{
    uint64_t hash = 1;
    while (*text)
        hash = hash_mix(hash, (unsigned char)*text++);
    return hash;
}

void buffer_add_byte(struct buffer *buffer, char byte)
{
    if (buffer->length + 1 >= buffer->capacity) {
        buffer->overflowed = true;
        return;
    }
    buffer->bytes[buffer->length++] = byte;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text)
{
    if (!*text || buffer->overflowed)
        return;
    /* In local variables, since each store of a char could otherwise have changed the buffer. */
    char *bytes = buffer->bytes;
    size_t length = buffer->length;
    size_t capacity = buffer->capacity;
    while (*text && length + 1 < capacity)
        bytes[length++] = *text++;
    if (length < capacity)
        bytes[length] = '\0';
    buffer->length = length;
    buffer->overflowed = *text != '\0';
}

void buffer_add_span(struct buffer *buffer, const char *start, const char *end)
{
    while (start < end)
        buffer_add_byte(buffer, *start++);
}

bool buffer_add_absolute(struct buffer *buffer, const char *relative)
{
    char *dir = buffer->bytes + buffer->length;
    if (SYS(getcwd, dir, buffer->capacity - buffer->length) <= 0 || *dir != '/')
        return false;
    buffer->length += text_length(dir);
    buffer_add_byte(buffer, '/');
    buffer_add(buffer, relative);
    return !buffer->overflowed;
}

void buffer_add_number(struct buffer *buffer, int64_t number)
{
    char text[sizeof "-9223372036854775808"];
    char *start = text + sizeof text - 1;
    *start = '\0';
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--start = '-';
    buffer_add(buffer, start);
}

const char *env_entry_value(const char *entry, const char *name)
{
    const char *rest = text_skip_prefix(entry, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

char **env_find_entry(char *const *environment, const char *name)
{
    for (char *const *entry = environment; entry && *entry; entry++)
        if (env_entry_value(*entry, name))
            return (char **)entry;
    return NULL;
}

const char *env_get(const char *name)
{
    char **entry = env_find_entry(environ, name);
    return entry ? env_entry_value(*entry, name) : NULL;
}

void *map_memory(size_t size)
{
    long memory = SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory < 0 ? NULL : (void *)memory;
}

int64_t microseconds_now(void)
{
    struct timespec now = {0};
    SYS(clock_gettime, CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
