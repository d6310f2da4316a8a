#include "host/gpu_uuids.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "nvidia/visible_devices.h"
#include "os/fs.h"

enum { MAX_UUIDS = 256 };

void note_gpu_uuids(LIST(const char) *uuids, const struct event *event)
{
    bool sets_it = event->type == EVENT_SETENV && equal(event->name, VISIBLE_DEVICES);
    const char *value = sets_it ? event->text : variable_in(event->env, VISIBLE_DEVICES);
    if (!contains(value, "GPU-"))
        return;
    /* The repaired value's too, so that it is offered as a fix only if it would work. */
    LIST(const struct device_entry) entries = parse_visible_devices(value);
    list_add_all(&entries, parse_visible_devices(repair_visible_devices(value)));
    EACH (const struct device_entry, entry, entries)
        if (entry->kind == ENTRY_GPU_UUID && uuids->count < MAX_UUIDS)
            list_add_text_once(uuids, entry->text);
}

static const char *field_of(LIST(const char) lines, const char *label)
{
    EACH (const char, line, lines)
        if (starts_with(line, label))
            return line + strlen(label) + strspn(line + strlen(label), " \t");
    return NULL;
}

/* /proc also lists the GPUs of other containers and jobs. Their nodes are absent or closed. */
static bool can_open(const char *minor)
{
    return leading_number(minor) < 0 ||
           access(format("/dev/nvidia%d", leading_number(minor)), R_OK | W_OK) == 0;
}

void match_gpu_uuids(struct host *host, LIST(const char) uuids)
{
    LIST(const char) files =
        uuids.count ? paths_matching("/proc/driver/nvidia/gpus", "*/information") : EMPTY_LIST;
    LIST(const char) usable = {0};
    bool knows_all = files.count;
    EACH (const char, file, files) {
        LIST(const char) lines = split(read_file(file, NULL), "\n");
        const char *uuid = field_of(lines, "GPU UUID:");
        if (!can_open(field_of(lines, "Device Minor:")))
            continue;
        /* It is all question marks until something has initialised that GPU. */
        knows_all &= uuid && !contains(uuid, "?");
        list_add(&usable, uuid);
    }
    EACH (const char, prefix, uuids) {
        size_t matches = 0;
        EACH (const char, uuid, usable)
            matches += strncasecmp(uuid, prefix, strlen(prefix)) == 0;
        if (matches || knows_all)
            list_add(matches == 1 ? &host->matched_uuids : &host->unmatched_uuids, prefix);
    }
}
