/* Holds what files import against what libraries export. A trace cannot carry the symbol tables,
 * so it carries what does not fit. */
#ifndef CUDAWHY_COLLECT_LINKING_H
#define CUDAWHY_COLLECT_LINKING_H

#include "loader/errors.h"
#include "trace/records.h"

struct linking {
    struct list gaps, symbols; /* records */
    struct list libraries;
    struct table by_identity, by_name;
    int64_t deadline;
    bool ran_out_of_time;
};

/* Opens the files, each once however many names it has. */
struct linking linking_open(struct list files);
void linking_close(struct linking *linking);

/* Adds a symbol record for one that the loader or dlsym did not find. */
void linking_explain(struct linking *linking, const struct file *dependent,
                     struct link_error error);

/* The same for each file that imports something which none of these files has. The loader's own
 * words go to stderr, where we do not see them, when it ends a process over a symbol. */
void linking_find_unresolved(struct linking *linking, struct list files);

/* The program, and every copy of everything that it may need. */
struct list linking_reach(const struct linking *linking, const struct file *program);

/* Adds a gap record for each file and each copy of one of its libraries that would not do. */
void linking_find_missing_symbols(struct linking *linking);

#endif
