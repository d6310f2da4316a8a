#include "events/latest_tree.h"

#include "base/arena.h"
#include "base/system.h"
#include "base/table.h"
#include "nvidia/libraries.h"

static const int64_t MICROSECONDS_A_CRASH_IS_RECENT = 24LL * 3600 * 1000 * 1000;

struct tree {
    const struct stream *root;
    const struct stream *leader; /* the root's process, as it last was */
    int64_t last_heard;
    bool leader_has_exited, has_used_cuda;
};

static bool uses_cuda(const struct event *event)
{
    return event->type == EVENT_CALL ||
           (event->type == EVENT_DLOPEN && event->name && family_of(event->name)) ||
           (event->type == EVENT_MAP && !event->late && event->path && family_of(event->path));
}

static void add_stream(struct tree *tree, const struct stream *stream)
{
    struct bytes rest = stream->raw;
    bool has_exited = false;
    for (struct bytes record; (record = raw_next_record(&rest)).start;) {
        struct event event = raw_to_event(record);
        tree->last_heard = event.time > tree->last_heard ? event.time : tree->last_heard;
        tree->has_used_cuda = tree->has_used_cuda || uses_cuda(&event);
        has_exited |= event.type == EVENT_EXIT;
    }
    if (stream->start->pid == tree->root->start->pid) {
        tree->leader = stream;
        tree->leader_has_exited = has_exited;
    }
}

static int latest_first(const void *a, const void *b)
{
    int64_t first = ((const struct tree *)a)->last_heard;
    int64_t second = ((const struct tree *)b)->last_heard;
    return (first < second) - (first > second);
}

static struct list trees_of(struct list streams)
{
    struct table by_root = {0};
    struct list trees = {0};
    EACH (const struct stream, stream, streams) {
        struct tree *tree = table_get(&by_root, stream->root->path);
        if (!tree) {
            list_add(&trees, tree = NEW(struct tree, .root = stream->root, .leader = stream->root));
            table_set(&by_root, stream->root->path, tree);
        }
        add_stream(tree, stream);
    }
    list_sort(&trees, latest_first);
    return trees;
}

/* As a notebook's kernel is once it has restarted. It has nothing to tell yet. */
static bool is_only_watching(const struct tree *tree)
{
    return tree->root->start->late && !tree->has_used_cuda && !tree->leader_has_exited &&
           stream_is_running(tree->leader);
}

static bool has_just_died(const struct tree *tree)
{
    return !tree->leader_has_exited && stream_is_from_here(tree->root) &&
           !stream_is_running(tree->leader) &&
           tree->last_heard > microseconds_now() - MICROSECONDS_A_CRASH_IS_RECENT;
}

static const struct tree *choose(struct list trees)
{
    EACH (const struct tree, tree, trees)
        if (!is_only_watching(tree))
            return has_just_died(tree) ? tree : trees.items[0];
    return list_at(&trees, 0);
}

struct streams streams_of_latest_tree(struct streams streams)
{
    const struct tree *chosen = choose(trees_of(streams.all));
    struct streams tree = {0};
    EACH (const struct stream, stream, streams.all)
        if (stream->root == chosen->root)
            list_add(&tree.all, stream);
    return tree;
}
