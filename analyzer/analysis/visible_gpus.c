#include "analysis/visible_gpus.h"

#include "analysis/devices.h"
#include "base/quote.h"
#include "base/text.h"
#include "model/gpus.h"
#include "model/inherited.h"

static enum list_fault known_fault_of(const struct device_entry *entry,
                                      LIST(const struct device_entry) earlier,
                                      const struct host *host)
{
    EACH (const struct device_entry, other, earlier)
        if (names_the_same_device(entry, other))
            return ENTRY_IS_REPEATED;
    if (entry->kind == ENTRY_INVALID)
        return ENTRY_IS_MALFORMED;
    if (entry->kind == ENTRY_INDEX && host->gpu_nodes && entry->index >= count_open_gpus(host))
        return ENTRY_IS_PAST_THE_COUNT;
    return list_has_text(host->unmatched_uuids, entry->text) ? ENTRY_MATCHES_NO_GPU : LIST_IS_VALID;
}

/* WSL and Jetson have no device nodes to count, and only NVML knows the MIG devices. */
static bool cannot_be_checked(const struct device_entry *entry, const struct host *host)
{
    return entry->kind == ENTRY_INDEX ? !host->gpu_nodes && entry->index > 0
                                      : !list_has_text(host->matched_uuids, entry->text);
}

struct visible_gpus visible_gpus_for(const char *value, const struct host *host,
                                     struct optional counted)
{
    struct visible_gpus visible = {.value = value};
    LIST(const struct device_entry) entries = parse_visible_devices(value);
    if (value && !entries.count)
        visible.fault = LIST_IS_EMPTY;
    EACH (const struct device_entry, entry, entries) {
        enum list_fault fault = known_fault_of(entry, visible.entries, host);
        /* A comma at the end hides nothing. */
        if (!*entry->text && visible.entries.count && entry == list_last(&entries))
            break;
        if (fault || entry->has_ignored_text) {
            visible.fault = fault ? fault : ENTRY_IS_PARTLY_READ;
            visible.faulty = entry;
        }
        if (fault == ENTRY_IS_REPEATED)
            visible.entries = EMPTY_LIST;
        if (fault)
            break;
        list_add(&visible.entries, entry);
    }
    const struct device_entry *first_lost = counted.is_set && counted.number >= 0
                                                ? list_at(&visible.entries, (size_t)counted.number)
                                                : NULL;
    if (first_lost && host_shows_gpu(host) && cannot_be_checked(first_lost, host)) {
        visible.entries.count = (size_t)counted.number;
        visible.faulty = first_lost;
        visible.fault =
            first_lost->kind == ENTRY_INDEX ? ENTRY_IS_PAST_THE_COUNT : ENTRY_MATCHES_NO_GPU;
        visible.is_presumed = true;
    }
    return visible;
}

const char *visible_devices_at_init(const struct facts *facts, struct event_time when)
{
    EACH (const struct call, call, facts->calls)
        if (equal(call->function, "cuInit"))
            return variable_at(facts->process, VISIBLE_DEVICES, call->when);
    return variable_at(facts->process, VISIBLE_DEVICES, when);
}

static const char *describe_unmatched(struct visible_gpus visible, const char *entry)
{
    if (visible.faulty->kind == ENTRY_GPU_UUID)
        return format("%s %s the UUID of one GPU that this process can open", entry,
                      visible.is_presumed ? "is probably not" : "is not");
    return format("%s is probably not a MIG device that this process can use%s", entry,
                  visible.entries.count ? ", or the driver gives it only one" : "");
}

const char *describe_list_fault(struct visible_gpus visible, const struct host *host)
{
    if (!visible.faulty)
        return NULL;
    const char *entry = shell_word(visible.faulty->text);
    switch (visible.fault) {
    case ENTRY_IS_MALFORMED:
        return format("%s is %s, and CUDA stops reading there", entry,
                      visible.faulty->index > 0 ? "negative" : "not a GPU's index or UUID");
    case ENTRY_IS_REPEATED:
        return format("%s is listed twice, and CUDA then rejects the whole list", entry);
    case ENTRY_IS_PAST_THE_COUNT:
        return visible.is_presumed
                   ? format("GPUs are numbered from 0, and there is probably no GPU %s", entry)
                   : format("GPUs are numbered from 0, and this process can open %ld",
                            count_open_gpus(host));
    case ENTRY_MATCHES_NO_GPU:
        return describe_unmatched(visible, entry);
    case ENTRY_IS_PARTLY_READ:
        return format("CUDA reads %s as %d; only commas separate the entries", entry,
                      visible.faulty->index);
    case LIST_IS_VALID:
    case LIST_IS_EMPTY:
        break;
    }
    return NULL;
}

const char *working_repair_of(struct visible_gpus visible, const struct host *host)
{
    const char *repaired = visible.fault ? repair_visible_devices(visible.value) : NULL;
    if (!repaired || visible.is_presumed || equal(repaired, visible.value))
        return NULL;
    return visible_gpus_for(repaired, host, (struct optional){0}).fault ? NULL : repaired;
}
