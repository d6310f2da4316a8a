/* Unwinds a saved copy of a stack, using the files that the process had loaded. */
#ifndef CUDAWHY_UNWIND_UNWIND_H
#define CUDAWHY_UNWIND_UNWIND_H

#include "base/table.h"
#include "elf/elf_file.h"

struct unwound_frame {
    int64_t object; /* 0 for code that is in no file */
    uint64_t offset;
    const char *function; /* NULL if no symbol names it */
};

/* Keeps files open from one stack to the next. A zeroed struct is ready. */
struct unwinder {
    TABLE(struct binary) binaries_by_path;
    LIST(struct binary) binaries;
};

/* Returns the path of the object with this id; NULL if the file has changed or is gone. */
typedef const char *find_object_file(int64_t id, const void *context);

/* Returns the frames, innermost first, without the shim's own. Empty if the copy is damaged or is
 * from another CPU architecture. */
LIST(struct unwound_frame) unwind_stack(struct unwinder *unwinder, struct bytes copy,
                                        find_object_file *find, const void *context);
void unwinder_close(struct unwinder *unwinder);

#endif
