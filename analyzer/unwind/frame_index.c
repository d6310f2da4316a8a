#include "unwind/frame_index.h"

#include <string.h>

/* Exported for remote unwinders such as ours, though no public header declares it. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *,
                                       unw_proc_info_t *, int, void *);

static int have_no_generated_code(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

static int have_no_float_registers(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
                                   int is_write, void *argument)
{
    (void)space, (void)number, (void)value, (void)is_write, (void)argument;
    return -UNW_EBADREG;
}

static void release_nothing(unw_addr_space_t space, unw_proc_info_t *procedure, void *argument)
{
    (void)space, (void)procedure, (void)argument;
}

unw_accessors_t remote_accessors(void)
{
    return (unw_accessors_t){.put_unwind_info = release_nothing,
                             .get_dyn_info_list_addr = have_no_generated_code,
                             .access_fpreg = have_no_float_registers};
}

int search_frame_index(unw_addr_space_t space, unw_word_t index, unw_word_t address,
                       unw_proc_info_t *procedure, int needs_rules, void *argument)
{
    /* Version 1, then the encodings that every linker uses: of the pointer, count and table. */
    static const char usual_form[] = {1, 0x1b, 0x03, 0x3b};
    enum { HEADER_BYTES = 12 };
    unw_word_t words[2];
    const unw_accessors_t *accessors = unw_get_accessors(space);
    if (accessors->access_mem(space, index, &words[0], 0, argument) < 0 ||
        accessors->access_mem(space, index + sizeof *words, &words[1], 0, argument) < 0 ||
        memcmp(words, usual_form, sizeof usual_form) != 0)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .start_ip = address,
        .end_ip = address + 1,
        .u.rti = {.segbase = index,
                  .table_data = index + HEADER_BYTES,
                  .table_len = (uint32_t)words[1]}, /* in words, and each row is one */
    };
    return UNW_OBJ(dwarf_search_unwind_table)(space, address, &table, procedure, needs_rules,
                                              argument);
}
