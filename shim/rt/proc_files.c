#include "rt/proc_files.h"

#include <fcntl.h>

enum { FIRST_CAPACITY = 64 << 10, MOST_CAPACITY = 64 << 20 };

static const char DELETED[] = " (deleted)";

void proc_file_release(struct buffer *file)
{
    if (file->bytes)
        SYS(munmap, file->bytes, file->capacity);
    *file = (struct buffer){0};
}

/* These files tell no size, so one that does not fit is read again. */
struct buffer proc_file_read(const char *path)
{
    for (size_t capacity = FIRST_CAPACITY; capacity <= MOST_CAPACITY; capacity *= 4) {
        long descriptor = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            break;
        struct buffer file = {.bytes = map_memory(capacity), .capacity = capacity};
        long got = -1;
        while (file.bytes && (got = SYS(read, descriptor, file.bytes + file.length,
                                        capacity - 1 - file.length)) > 0)
            file.length += (size_t)got;
        SYS(close, descriptor);
        if (got == 0 && file.length < capacity - 1)
            return file;
        proc_file_release(&file);
        if (got < 0)
            break;
    }
    return (struct buffer){0};
}

static uintptr_t take_address(const char **text, const char *end)
{
    uintptr_t address = 0;
    for (; *text < end && **text != '-' && **text != ' '; ++*text)
        address = address * 16 + (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    *text += *text < end;
    return address;
}

/* No field before the path holds a slash. */
static struct mapped_file file_in(const char *line, const char *end, struct buffer path)
{
    while (line < end && *line != '/')
        line++;
    size_t mark = sizeof DELETED - 1;
    bool is_deleted = (size_t)(end - line) > mark && text_after(end - mark, DELETED);
    buffer_add_span(&path, line, is_deleted ? end - mark : end);
    return (struct mapped_file){path.length && !path.overflowed ? path.bytes : NULL, is_deleted};
}

struct mapped_file mapped_file_at(const char *maps, uintptr_t address, struct buffer path)
{
    for (const char *line = maps, *end; line && *line; line = *end ? end + 1 : end) {
        for (end = line; *end && *end != '\n';)
            end++;
        uintptr_t first = take_address(&line, end);
        if (address < take_address(&line, end) && address >= first)
            return file_in(line, end, path);
    }
    return (struct mapped_file){0};
}
