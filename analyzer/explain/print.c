#include "explain/print.h"

#include "base/text.h"
#include "base/wrap.h"
#include "explain/manual.h"
#include "explain/topic.h"
#include "nvidia/statuses.h"

enum { CODE_WIDTH = 19 };

static void print_summary(FILE *out, const struct section *section)
{
    if (section)
        print_wrapped(out, format("  %-*s  ", CODE_WIDTH, section->code), section->summary);
}

void print_codes(FILE *out, const struct manual *manual)
{
    const char *group = NULL;
    EACH (const struct section, section, manual->sections) {
        if (!equal(section->group, group))
            fprintf(out, "%s%s\n", group ? "\n" : "", section->group);
        group = section->group;
        print_summary(out, section);
    }
    fputs("\nFor details, give a code or a status, as in `cudawhy explain cudnn 1001`.\n", out);
}

void print_section(FILE *out, const struct section *section)
{
    bool is_in_list = false;
    fprintf(out, "%s\n", section->code);
    EACH (const struct paragraph, paragraph, section->paragraphs) {
        if (!is_in_list || !paragraph->is_item)
            fputc('\n', out);
        is_in_list = paragraph->is_item;
        print_wrapped(out, is_in_list ? "  - " : "  ", paragraph->text);
    }
}

static void print_row(FILE *out, const struct manual *manual, const struct status_row *row)
{
    fputc('\n', out);
    if (!row) {
        print_wrapped(out, "  ",
                      "cudawhy knows only its name; see the library's own documentation.");
        return;
    }
    print_wrapped(out, "  ", row->meaning);
    fputs("\n  Run the command under cudawhy to find the cause. It may report:\n", out);
    EACH (const char, code, row->codes)
        print_summary(out, manual_section(manual, code));
}

static void print_group(FILE *out, const struct manual *manual, LIST(const struct status) statuses,
                        const struct status_row *row)
{
    EACH (const struct status, status, statuses)
        if (row_of_status(manual, *status) == row)
            fprintf(out, "%s is %ld in %s\n", status_name(*status), status->code,
                    status_table_title(status->table));
    print_row(out, manual, row);
}

void print_statuses(FILE *out, const struct manual *manual, LIST(const struct status) statuses)
{
    LIST(const struct status_row) rows = {0};
    bool has_undescribed = false;
    EACH (const struct status, status, statuses) {
        const struct status_row *row = row_of_status(manual, *status);
        list_add_once(&rows, row);
        has_undescribed |= !row;
    }
    for (size_t i = 0; i < rows.count + has_undescribed; i++) {
        if (i)
            fputc('\n', out);
        print_group(out, manual, statuses, list_at(&rows, i));
    }
}
