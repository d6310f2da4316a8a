/* The input is a .nv_fatbin section. */
#include "fuzz.h"

#include <string.h>

#include "elf/fatbin.h"

enum { SMALLEST_ENTRY = 48 };

void fuzz(struct bytes input)
{
    struct file file = {0};
    /* A copy, since no NUL follows a section. */
    parse_fatbin((struct bytes){arena_copy(input.start, input.size), input.size}, &file);
    size_t entries = 0;
    bool has_ptx = false;
    LIST(const char) targets = {0};
    EACH (const char, code, file.gpu_code) {
        const char *target = text_slice(code, strcspn(code, "="));
        int count = leading_number(code + strlen(target) + 1);
        REQUIRE(count > 0 && !list_has_text(targets, target));
        list_add(&targets, target);
        entries += (size_t)count;
        has_ptx |= starts_with(target, "compute_");
    }
    REQUIRE(entries <= input.size / SMALLEST_ENTRY);
    REQUIRE(has_ptx || !file.ptx_version);
}
