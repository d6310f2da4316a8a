/* Who loaded what, as a tree for each process that is worth showing. */
#ifndef CUDAWHY_RENDER_TREE_H
#define CUDAWHY_RENDER_TREE_H

#include "findings/report.h"

/* A library, a load that failed, the file that it came to, or a call that failed. */
struct node {
    const struct object *object;
    const struct load *load;
    const struct file *file;
    const struct call *call;
    const struct finding *finding; /* whose culprit it is */
    struct node *parent;
    struct list children;
    bool matters; /* it is CUDA's or a culprit, or leads to one */
};

struct tree {
    const struct process *process;
    const struct finding *finding; /* its gravest; may be NULL */
    size_t alike;                  /* other processes that loaded the same */
    struct node root; /* stands for nothing; its children are the program and the preloads */
};

/* Those with a finding first. `*left_out` gets the number of further ones. */
struct list trees_of(const struct report *report, size_t *left_out);

#endif
