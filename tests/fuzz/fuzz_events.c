/* The input is a fake file system whose directory /events holds the shim's raw events. */
#include "fuzz.h"

#include <string.h>

#include "collect/collect.h"
#include "events/latest_tree.h"
#include "fake_fs.h"

static void require_json_lines(struct bytes trace)
{
    REQUIRE(strlen(trace.start) == trace.size && contains(trace.start, "\n{\"type\":\"end\","));
    for (const char *line = trace.start; *line; line = strchr(line, '\n') + 1) {
        json_t *json = json_loadb(line, strcspn(line, "\n"), JSON_REJECT_DUPLICATES, NULL);
        REQUIRE(json_is_object(json));
        json_decref(json);
    }
}

void fuzz(struct bytes input)
{
    struct streams streams;
    fake_fs_load(input);
    if (streams_read("/events", &streams))
        return;
    struct streams tree = streams_of_latest_tree(streams);
    REQUIRE(tree.all.count <= streams.all.count && !tree.all.count == !streams.all.count);
    REQUIRE(streams_lack_a_child(streams) || !streams.unreadable);

    struct raw_buffer buffer;
    collect_trace(streams, (struct trace_source){0}, raw_buffer_open(&buffer));
    require_json_lines(raw_buffer_close(&buffer));
}
