#include "render/style.h"

#include "base/quote.h"
#include "base/text.h"

const char *paint(struct style style, const char *sgr, const char *text)
{
    return style.colour ? format("\033[%sm%s\033[0m", sgr, text) : text;
}

void print_row(FILE *out, const char *label, const char *text)
{
    fprintf(out, "  %-12s %s\n", label, printable(text));
}
