#include "base/wrap.h"

#include <string.h>

#include "base/text.h"

enum { WIDTH = 80 };

void print_wrapped(FILE *out, const char *lead, const char *text)
{
    LIST(const char) words = split(text, " ");
    size_t indent = strlen(lead);
    size_t column = indent;
    fputs(lead, out);
    EACH (const char, word, words) {
        if (column > indent && column + 1 + strlen(word) > WIDTH) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        const char *spaced = column > indent ? format(" %s", word) : word;
        fputs(spaced, out);
        column += strlen(spaced);
    }
    fputc('\n', out);
}
