#include "render/tree.h"

#include "base/arena.h"
#include "base/text.h"
#include "events.h"
#include "findings/culprits.h"
#include "nvidia/libraries.h"

enum { MAX_TREES = 8 };

static void mark(struct node *node)
{
    for (; node && !node->matters; node = node->parent)
        node->matters = true;
}

struct grower {
    struct table nodes; /* by the address of what each stands for */
    struct node *program;
};

static struct node *add_node(struct grower *grower, const void *thing, const void *requester,
                             struct node node)
{
    struct node *added = arena_copy(&node, sizeof node);
    struct node *parent = table_get(&grower->nodes, address_of(requester));
    added->parent = parent ? parent : grower->program;
    list_add(&added->parent->children, added);
    table_set(&grower->nodes, address_of(thing), added);
    return added;
}

static void add_objects(struct grower *grower, const struct process *process)
{
    EACH (const struct object, object, process->objects) {
        if (equal(object->name, SHIM_NAME))
            continue;
        const struct requester *requester =
            object->load ? requester_of(object->load) : object->requester.needed_by;
        struct node *node =
            add_node(grower, &object->requester, requester, (struct node){.object = object});
        if (object->is_program && !grower->program->object)
            grower->program = node;
        if (object->is_program || family_of(object->name))
            mark(node);
    }
}

static void add_failed_loads(struct grower *grower, const struct process *process)
{
    struct list loads = loads_with_inherited(process);
    EACH (const struct load, load, loads)
        if (load->outcome == LOAD_FAILED)
            add_node(grower, load, requester_of(load), (struct node){.load = load});
}

static void blame(struct grower *grower, const void *thing, const struct finding *finding)
{
    struct node *node = thing ? table_get(&grower->nodes, address_of(thing)) : NULL;
    if (node && !node->finding)
        node->finding = finding;
    mark(node);
}

static void grow(struct tree *tree, struct list findings)
{
    struct grower grower = {.program = &tree->root};
    add_objects(&grower, tree->process);
    add_failed_loads(&grower, tree->process);
    EACH (const struct finding, finding, findings) {
        if (finding->severity == SEVERITY_NOTE || list_at(&finding->processes, 0) != tree->process)
            continue;
        struct culprit culprit = culprit_of(finding);
        const struct call *call = culprit.object || culprit.load ? NULL : culprit.call;
        if (call)
            add_node(&grower, call, call->library ? &call->library->requester : NULL,
                     (struct node){.call = call});
        const struct file *tried = culprit.load && !culprit.object ? finding->suspect.file : NULL;
        /* A load that fails unmaps what it came to, so no event names the wrong copy. */
        if (tried && family_of(tried->path))
            add_node(&grower, tried, culprit.load, (struct node){.file = tried});
        bool is_a_victim =
            culprit.load && finding->suspect.file && family_of(finding->suspect.file->path);
        blame(&grower, culprit.object ? &culprit.object->requester : (const void *)tried, finding);
        blame(&grower, culprit.load, is_a_victim ? NULL : finding);
        blame(&grower, call, finding);
    }
}

struct list trees_of(const struct report *report, size_t *left_out)
{
    struct list trees = {0};
    struct table by_process = {0};
    struct table by_loading = {0};
    EACH (const struct finding, finding, report->findings) {
        const struct process *process = list_at(&finding->processes, 0);
        if (!process || finding->severity == SEVERITY_NOTE ||
            table_get(&by_process, address_of(process)))
            continue;
        list_add(&trees, NEW(struct tree, .process = process, .finding = finding));
        table_set(&by_process, address_of(process), process);
        table_set(&by_loading, loading_key(process), list_last(&trees));
    }
    EACH (const struct process, process, report->model->processes) {
        bool is_wanted = !is_on_many_traces(report) &&
                         (has_cuda_mapped(process) ||
                          (!report->model->has_cuda && process == report->model->command));
        if (!is_wanted || table_get(&by_process, address_of(process)))
            continue;
        const char *loading = loading_key(process);
        struct tree *tree = table_get(&by_loading, loading);
        if (tree) {
            tree->alike++;
            continue;
        }
        list_add(&trees, NEW(struct tree, .process = process));
        table_set(&by_loading, loading, list_last(&trees));
    }
    *left_out = trees.count > MAX_TREES ? trees.count - MAX_TREES : 0;
    trees.count -= *left_out;
    EACH (struct tree, tree, trees)
        grow(tree, report->findings);
    return trees;
}
