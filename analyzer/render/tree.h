/* Who loaded what, as a tree for each process that is worth showing. */
#ifndef CUDAWHY_RENDER_TREE_H
#define CUDAWHY_RENDER_TREE_H

#include "findings/report.h"

/* One of: a library, a failed load, the file that a failed load found, or a failed call. */
struct node {
    const struct object *object;
    const struct load *load;
    const struct file *file;
    const struct call *call;
    const struct finding *finding; /* that blames this node; may be NULL */
    struct node *parent;
    LIST(struct node) children;
    bool is_relevant; /* it is a CUDA library or a culprit, or an ancestor of one */
};

struct tree {
    const struct process *process;
    const struct finding *finding; /* its most severe; may be NULL */
    size_t alike;                  /* how many other processes loaded the same libraries */
    struct node root; /* an empty node, whose children are the program and the preloads */
};

/* Trees with a finding come first. Only a few are returned; `*left_out` counts the rest. */
LIST(struct tree) trees_of(const struct report *report, size_t *left_out);

#endif
