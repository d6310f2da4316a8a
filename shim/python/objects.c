#include "python/objects.h"

#include <fcntl.h>

/* Offsets that all the known versions share. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    TYPE_NAME = 24,
    TYPE_BASIC_SIZE = 32,
    BYTES_CONTENT = 32,
    STR_STATE = 32,
};

enum { STR_WIDTH_SHIFT = 2, STR_WIDTH_MASK = 7, STR_IS_COMPACT = 0x20, STR_IS_ASCII = 0x40 };

/* Uses /proc/self/mem, because a seccomp filter is far more likely to kill the process for
 * process_vm_readv. */
bool python_reader_open(struct python_reader *reader, const struct python_layout *layout)
{
    reader->layout = layout;
    reader->code_type = reader->str_type = 0;
    reader->memory = SYS(openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC);
    return reader->memory >= 0;
}

void python_reader_close(const struct python_reader *reader)
{
    SYS(close, reader->memory);
}

bool python_read(const struct python_reader *reader, uintptr_t address, void *copy, size_t size)
{
    return SYS(pread64, reader->memory, copy, size, address) == (long)size;
}

uintptr_t python_read_word(const struct python_reader *reader, uintptr_t address)
{
    uintptr_t word = 0;
    return python_read(reader, address, &word, sizeof word) ? word : 0;
}

static bool type_is_named(const struct python_reader *reader, uintptr_t type, const char *name)
{
    char found[8] = "";
    uintptr_t address = python_read_word(reader, type + TYPE_NAME);
    return python_read(reader, address, found, text_length(name) + 1) && text_equal(found, name);
}

/* The type check also rejects a build with a longer object header, such as one with
 * Py_TRACE_REFS. */
bool python_read_code(struct python_reader *reader, uintptr_t address, union python_header *code)
{
    size_t size = reader->layout->code.size;
    if (!python_read(reader, address, code, size))
        return false;
    uintptr_t type = WORD_AT(*code, OBJECT_TYPE);
    if (!reader->code_type && type_is_named(reader, type, "code") &&
        python_read_word(reader, type + TYPE_BASIC_SIZE) == size)
        reader->code_type = type;
    return type && type == reader->code_type;
}

static bool is_str_type(struct python_reader *reader, uintptr_t type)
{
    if (!reader->str_type && type_is_named(reader, type, "str"))
        reader->str_type = type;
    return type && type == reader->str_type;
}

static void add_character(struct buffer *text, uint32_t character)
{
    /* The surrogateescape handler stores each byte that is not valid UTF-8 in this range. */
    bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;
    if (character < 0x80 || is_escaped_byte) {
        buffer_add_byte(text, (char)character);
        return;
    }
    int trailing = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    buffer_add_byte(text, (char)(0xff80U >> trailing | character >> 6 * trailing));
    while (trailing--)
        buffer_add_byte(text, (char)(0x80 | (character >> 6 * trailing & 0x3f)));
}

static bool add_characters(struct python_reader *reader, struct python_span rest, size_t width,
                           struct buffer *text)
{
    while (rest.size) {
        size_t size = rest.size < sizeof reader->chunk ? rest.size : sizeof reader->chunk;
        if (!python_read(reader, rest.start, reader->chunk, size))
            return false;
        for (size_t at = 0; at < size; at += width) {
            uint32_t character = 0;
            for (size_t i = 0; i < width; i++)
                character |= (uint32_t)reader->chunk[at + i] << 8 * i;
            if (!character)
                return false;
            add_character(text, character);
        }
        rest = (struct python_span){rest.start + size, rest.size - size};
    }
    return !text->overflowed;
}

bool python_read_text(struct python_reader *reader, uintptr_t address, struct buffer text)
{
    uintptr_t words[STR_STATE / sizeof(uintptr_t) + 1] = {0};
    if (!python_read(reader, address, words, sizeof words) ||
        !is_str_type(reader, words[OBJECT_TYPE / sizeof *words]))
        return false;
    size_t length = words[OBJECT_LENGTH / sizeof *words];
    uintptr_t state = words[STR_STATE / sizeof *words];
    size_t width = state >> STR_WIDTH_SHIFT & STR_WIDTH_MASK;
    if (!(state & STR_IS_COMPACT) || (width != 1 && width != 2 && width != 4) || !length ||
        length >= text.capacity)
        return false;
    const struct python_layout *layout = reader->layout;
    address += state & STR_IS_ASCII ? layout->characters.ascii : layout->characters.other;
    return add_characters(reader, (struct python_span){address, length * width}, width, &text);
}

struct python_span python_bytes_of(const struct python_reader *reader, uintptr_t bytes_object)
{
    return (struct python_span){bytes_object + BYTES_CONTENT,
                                python_read_word(reader, bytes_object + OBJECT_LENGTH)};
}
