#include "base/utf8.h"

#include <stdbool.h>

char *encode_utf8(char *out, unsigned code_point)
{
    static const unsigned leads[] = {0, 0xc0, 0xe0, 0xf0};
    int tail = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    *out++ = (char)(leads[tail] | code_point >> 6 * tail);
    while (tail--)
        *out++ = (char)(0x80 | (code_point >> 6 * tail & 0x3f));
    return out;
}

size_t decode_utf8(const char *text, unsigned *code_point)
{
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)*text;
    *code_point = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead >= 0xf8)
        return 0;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    *code_point = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code_point = *code_point << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = *code_point >= 0xd800 && *code_point < 0xe000;
    return *code_point < smallest[length] || *code_point > 0x10ffff || is_surrogate ? 0 : length;
}
