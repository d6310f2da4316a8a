#include "analysis/devices.h"

#include "base/text.h"

static bool is_gpu_node(const char *path)
{
    return starts_with(path, "/dev/nvidia") && leading_number(path + sizeof "/dev/nvidia" - 1) >= 0;
}

static LIST(const char) closed_nodes(const struct host *host)
{
    LIST(const char) nodes = {0};
    list_add_all(&nodes, host->denied_nodes);
    list_add_all(&nodes, host->withheld_nodes);
    return nodes;
}

int64_t count_open_gpus(const struct host *host)
{
    LIST(const char) closed = closed_nodes(host);
    int64_t count = host->gpu_nodes;
    EACH (const char, node, closed)
        count -= is_gpu_node(node);
    return count;
}

LIST(const char) blocking_nodes(const struct host *host)
{
    LIST(const char) closed = closed_nodes(host);
    LIST(const char) blocking = {0};
    EACH (const char, node, closed)
        list_add(&blocking, !is_gpu_node(node) || count_open_gpus(host) <= 0 ? node : NULL);
    return blocking;
}
