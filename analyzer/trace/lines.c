#include "trace/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/utf8.h"

enum { BLOCK = 1 << 16, GZIP_ONLY = 16 + MAX_WBITS };

enum encoding { UNDECIDED, BYTES, UTF16_LITTLE, UTF16_BIG };

struct decoder {
    FILE *in;
    z_stream zip;
    bool has_begun, is_between_members;
    enum encoding encoding;
    unsigned high_surrogate;
    bool follows_return;
    char *line;
    size_t capacity;
    const unsigned char *next, *end; /* of the decoded text */
    unsigned char packed[BLOCK], plain[BLOCK], narrowed[BLOCK * 2];
};

struct lines lines_open(FILE *in)
{
    struct decoder *decoder = malloc(sizeof *decoder);
    if (!decoder)
        return (struct lines){.error = strerror(ENOMEM)};
    /* The buffers stay untouched, and so take no memory until they are needed. */
    memset(decoder, 0, offsetof(struct decoder, packed));
    decoder->in = in;
    return (struct lines){.decoder = decoder};
}

void lines_close(struct lines *lines)
{
    if (lines->is_gzipped)
        inflateEnd(&lines->decoder->zip);
    if (lines->decoder)
        free(lines->decoder->line);
    free(lines->decoder);
}

static size_t read_block(struct lines *lines, unsigned char *block)
{
    size_t size = fread(block, 1, BLOCK, lines->decoder->in);
    if (ferror(lines->decoder->in))
        lines->error = strerror(errno);
    return size;
}

static size_t inflate_block(struct lines *lines)
{
    struct decoder *decoder = lines->decoder;
    z_stream *zip = &decoder->zip;
    zip->next_out = decoder->plain;
    zip->avail_out = BLOCK;
    while (zip->avail_out && !lines->error) {
        if (!zip->avail_in) {
            zip->next_in = decoder->packed;
            zip->avail_in = (unsigned)read_block(lines, decoder->packed);
        }
        /* As gzip does, go on to another member, and ignore any other tail. */
        if (decoder->is_between_members && (!zip->avail_in || *zip->next_in != 0x1f))
            break;
        int result = inflate(zip, Z_NO_FLUSH);
        decoder->is_between_members = result == Z_STREAM_END;
        if (result == Z_BUF_ERROR)
            break;
        if (result == Z_STREAM_END)
            inflateReset(zip);
        else if (result != Z_OK)
            lines->error = format("its gzip data is damaged (%s)", or_else(zip->msg, "no memory"));
    }
    return BLOCK - zip->avail_out;
}

/* A whole block, but for the last. */
static size_t next_plain_block(struct lines *lines)
{
    struct decoder *decoder = lines->decoder;
    if (lines->is_gzipped)
        return inflate_block(lines);
    size_t size = read_block(lines, decoder->plain);
    bool is_first = !decoder->has_begun;
    decoder->has_begun = true;
    if (!is_first || size < 2 || memcmp(decoder->plain, "\x1f\x8b", 2) != 0)
        return size;
    if (inflateInit2(&decoder->zip, GZIP_ONLY) != Z_OK) {
        lines->error = strerror(ENOMEM);
        return 0;
    }
    lines->is_gzipped = true;
    decoder->zip.next_in = memcpy(decoder->packed, decoder->plain, size);
    decoder->zip.avail_in = (unsigned)size;
    return inflate_block(lines);
}

/* Without a byte order mark, UTF-16 shows by the NUL beside each ASCII character. */
static enum encoding encoding_of(const unsigned char *start, size_t size)
{
    if (size < 4)
        return BYTES;
    if (memcmp(start, "\xff\xfe", 2) == 0 || (start[0] && !start[1] && start[2] && !start[3]))
        return UTF16_LITTLE;
    if (memcmp(start, "\xfe\xff", 2) == 0 || (!start[0] && start[1] && !start[2] && start[3]))
        return UTF16_BIG;
    return BYTES;
}

/* Not iconv, which in a static program would load modules from the machine. */
static unsigned char *narrow(struct decoder *decoder, size_t size)
{
    char *out = (char *)decoder->narrowed;
    size_t high_byte = decoder->encoding == UTF16_LITTLE;
    for (size_t i = 0; i + 1 < size; i += 2) {
        unsigned unit =
            (unsigned)decoder->plain[i + high_byte] << 8 | decoder->plain[i + !high_byte];
        unsigned high = decoder->high_surrogate;
        decoder->high_surrogate = (unit & 0xfc00) == 0xd800 ? unit : 0;
        if (high && (unit & 0xfc00) == 0xdc00)
            out = encode_utf8(out, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
        else if (!decoder->high_surrogate)
            out = encode_utf8(out, unit);
    }
    return (unsigned char *)out;
}

static bool refill(struct lines *lines)
{
    struct decoder *decoder = lines->decoder;
    size_t size = lines->error ? 0 : next_plain_block(lines);
    if (decoder->encoding == UNDECIDED)
        decoder->encoding = encoding_of(decoder->plain, size);
    decoder->next = decoder->encoding == BYTES ? decoder->plain : decoder->narrowed;
    decoder->end = decoder->encoding == BYTES ? decoder->plain + size : narrow(decoder, size);
    return decoder->next < decoder->end && !lines->error;
}

static bool make_room(struct lines *lines, size_t length)
{
    struct decoder *decoder = lines->decoder;
    if (length < decoder->capacity)
        return true;
    char *line = realloc(decoder->line, 2 * length + 1);
    if (!line) {
        lines->error = strerror(ENOMEM);
        return false;
    }
    decoder->line = line;
    decoder->capacity = 2 * length + 1;
    return true;
}

struct bytes lines_next(struct lines *lines)
{
    struct decoder *decoder = lines->decoder;
    size_t length = 0;
    bool has_ended = false;
    if (!decoder)
        return (struct bytes){0};
    while (!has_ended && length < LINE_MAX_LEN && (decoder->next < decoder->end || refill(lines))) {
        decoder->next += decoder->follows_return && *decoder->next == '\n';
        size_t room = LINE_MAX_LEN - length;
        const unsigned char *byte = decoder->next;
        const unsigned char *end =
            (size_t)(decoder->end - byte) > room ? byte + room : decoder->end;
        while (byte < end && *byte != '\n' && *byte != '\r')
            byte++;
        if (!make_room(lines, length + (size_t)(byte - decoder->next)))
            break;
        memcpy(decoder->line + length, decoder->next, (size_t)(byte - decoder->next));
        length += (size_t)(byte - decoder->next);
        has_ended = byte < end;
        decoder->follows_return = has_ended && *byte == '\r';
        decoder->next = byte + has_ended;
    }
    if (lines->error || (!length && !has_ended))
        return (struct bytes){0};
    decoder->line[length] = '\0';
    lines->number++;
    lines->size += length + 1;
    lines->is_too_long = length == LINE_MAX_LEN;
    return (struct bytes){decoder->line, length};
}
