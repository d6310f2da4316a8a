#include "render/tree.h"

#include "base/arena.h"
#include "base/text.h"
#include "events.h"
#include "findings/culprits.h"
#include "findings/report.h"
#include "model/inherited.h"
#include "model/loads.h"
#include "model/objects.h"
#include "model/process_fingerprint.h"
#include "nvidia/libraries.h"

enum { MAX_TREES = 8 };

static void mark_relevant(struct node *node)
{
    for (; node && !node->is_relevant; node = node->parent)
        node->is_relevant = true;
}

struct tree_builder {
    TABLE(struct node) nodes; /* by the address of the requester, load, file or call */
    struct node *program;
};

static struct node *add_node(struct tree_builder *builder, const void *subject,
                             const void *requester, struct node node)
{
    struct node *added = arena_copy(&node, sizeof node);
    struct node *parent = table_get(&builder->nodes, address_of(requester));
    added->parent = parent ? parent : builder->program;
    list_add(&added->parent->children, added);
    table_set(&builder->nodes, address_of(subject), added);
    return added;
}

static void add_objects(struct tree_builder *builder, const struct process *process)
{
    EACH (const struct object, object, process->objects) {
        if (equal(object->name, SHIM_NAME))
            continue;
        const struct requester *requester =
            object->load ? requester_of(object->load) : object->requester.needed_by;
        struct node *node =
            add_node(builder, &object->requester, requester, (struct node){.object = object});
        if (object->is_program && !builder->program->object)
            builder->program = node;
        if (object->is_program || family_of(object->name))
            mark_relevant(node);
    }
}

static void add_failed_loads(struct tree_builder *builder, const struct process *process)
{
    LIST(const struct load) loads = loads_with_inherited(process);
    EACH (const struct load, load, loads)
        if (load->outcome == LOAD_FAILED)
            add_node(builder, load, requester_of(load), (struct node){.load = load});
}

static void mark_culprit(struct tree_builder *builder, const void *subject,
                         const struct finding *finding)
{
    struct node *node = subject ? table_get(&builder->nodes, address_of(subject)) : NULL;
    if (node && !node->finding)
        node->finding = finding;
    mark_relevant(node);
}

static void build_tree(struct tree *tree, LIST(const struct finding) findings)
{
    struct tree_builder builder = {.program = &tree->root};
    add_objects(&builder, tree->process);
    add_failed_loads(&builder, tree->process);
    EACH (const struct finding, finding, findings) {
        if (finding->severity == SEVERITY_NOTE || list_at(&finding->processes, 0) != tree->process)
            continue;
        struct culprit culprit = culprit_of(finding);
        const struct call *call = culprit.object || culprit.load ? NULL : culprit.call;
        if (call)
            add_node(&builder, call, call->library ? &call->library->requester : NULL,
                     (struct node){.call = call});
        const struct file *tried = culprit.load && !culprit.object ? finding->suspect.file : NULL;
        /* A failed load unmaps the file that it found, so that file has no node yet. */
        if (tried && family_of(tried->path))
            add_node(&builder, tried, culprit.load, (struct node){.file = tried});
        bool blames_other_library =
            culprit.load && finding->suspect.file && family_of(finding->suspect.file->path);
        mark_culprit(&builder, culprit.object ? &culprit.object->requester : (const void *)tried,
                     finding);
        mark_culprit(&builder, culprit.load, blames_other_library ? NULL : finding);
        mark_culprit(&builder, call, finding);
    }
}

LIST(struct tree) trees_of(const struct report *report, size_t *left_out)
{
    LIST(struct tree) trees = {0};
    TABLE(const struct process) by_process = {0};
    TABLE(struct tree) by_loading = {0};
    EACH (const struct finding, finding, report->findings) {
        const struct process *process = list_at(&finding->processes, 0);
        if (!process || finding->severity == SEVERITY_NOTE ||
            table_get(&by_process, address_of(process)))
            continue;
        list_add(&trees, NEW(struct tree, .process = process, .finding = finding));
        table_set(&by_process, address_of(process), process);
        table_set(&by_loading, process_fingerprint(process), list_last(&trees));
    }
    EACH (const struct process, process, report->model->processes) {
        bool is_wanted = !is_on_many_traces(report) &&
                         (has_cuda_mapped(process) ||
                          (!report->model->has_cuda && process == report->model->command));
        if (!is_wanted || table_get(&by_process, address_of(process)))
            continue;
        const char *loading = process_fingerprint(process);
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
        build_tree(tree, report->findings);
    return trees;
}
