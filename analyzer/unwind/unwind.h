/* Turns a copy of a stack into frames, with libunwind, from the files that the process had loaded.
 */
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
    struct table binaries_by_path;
    struct list binaries;
};

/* The path of the file behind an object's id; NULL if that file has changed or gone. */
typedef const char *find_object_file(int64_t id, const void *context);

/* Innermost first, without the shim's own. Empty if the copy is damaged or from another CPU. */
struct list unwind_stack(struct unwinder *unwinder, struct bytes copy, find_object_file *find,
                         const void *context);
void unwinder_close(struct unwinder *unwinder);

#endif
