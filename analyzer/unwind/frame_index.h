/* What libunwind needs to walk a stack that is not its own. */
#ifndef CUDAWHY_UNWIND_FRAME_INDEX_H
#define CUDAWHY_UNWIND_FRAME_INDEX_H

#include <libunwind.h>

/* The caller adds find_proc_info, access_mem and access_reg. */
unw_accessors_t remote_accessors(void);

/* For find_proc_info. `index` is where the .eh_frame_hdr of the address's file lies. */
int search_frame_index(unw_addr_space_t space, unw_word_t index, unw_word_t address,
                       unw_proc_info_t *procedure, int needs_rules, void *argument);

#endif
