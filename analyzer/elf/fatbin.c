#include "elf/fatbin.h"

#include "base/text.h"
#include "elf/elf_file.h"
#include "nvidia/architectures.h"

#define CONTAINER_MAGIC 0xBA55ED50U
enum { CONTAINER_HEADER = 16, ENTRY_HEADER = 48, ALIGNMENT = 8 };
enum { KIND_PTX = 1, KIND_SASS = 2 };
enum { FLAG_ONE_GPU = 0x100000, FLAG_ONE_FAMILY = 0x200000 };
enum { MAX_TARGETS = 128, MAX_CAPABILITY = 999 };

struct target_counts {
    struct gpu_target targets[MAX_TARGETS];
    size_t count;
    int64_t ptx_version;
};

static uint64_t little_endian(struct bytes bytes, size_t offset, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | (unsigned char)bytes.start[offset + size];
    return number;
}

/* Removes a header and its payload from the front, and returns the payload. Empty if they do not
 * fit. */
static struct bytes take_payload(struct bytes *rest, uint64_t header, uint64_t payload)
{
    if (header > rest->size || payload > rest->size - header)
        return (struct bytes){0};
    struct bytes taken = {rest->start + header, payload};
    *rest = (struct bytes){taken.start + payload, rest->size - header - payload};
    return taken;
}

static bool count_entry(struct target_counts *counts, struct bytes entry)
{
    uint64_t kind = little_endian(entry, 0, 2);
    uint64_t capability = little_endian(entry, 28, 4);
    uint64_t flags = little_endian(entry, 40, 8);
    /* Other kinds, such as code for the link-time optimiser, are not run. */
    if (kind != KIND_PTX && kind != KIND_SASS)
        return true;
    if (!capability || capability > MAX_CAPABILITY)
        return false;
    struct gpu_target target = {kind == KIND_PTX, (int)capability,
                                flags & FLAG_ONE_GPU      ? REACH_ONE_GPU
                                : flags & FLAG_ONE_FAMILY ? REACH_ONE_FAMILY
                                                          : REACH_PLAIN,
                                0};
    int64_t version = (int64_t)(little_endian(entry, 26, 2) * 10 + little_endian(entry, 24, 2));
    if (target.is_ptx && version > counts->ptx_version)
        counts->ptx_version = version;
    size_t index = 0;
    while (index < counts->count && compare_gpu_targets(&counts->targets[index], &target))
        index++;
    if (index == MAX_TARGETS)
        return false;
    if (index == counts->count)
        counts->targets[counts->count++] = target;
    counts->targets[index].entries++;
    return true;
}

static bool count_container(struct target_counts *counts, struct bytes entries)
{
    while (entries.size) {
        struct bytes entry = entries;
        uint64_t header = entry.size < ENTRY_HEADER ? 0 : little_endian(entry, 4, 4);
        if (header < ENTRY_HEADER ||
            !take_payload(&entries, header, little_endian(entry, 8, 8)).start ||
            !count_entry(counts, entry))
            return false;
    }
    return true;
}

static bool count_section(struct target_counts *counts, struct bytes section)
{
    struct bytes rest = section;
    while (rest.size >= CONTAINER_HEADER) {
        size_t offset = (size_t)(rest.start - section.start);
        /* The linker pads between containers with zeros. */
        if (offset % ALIGNMENT || !little_endian(rest, 0, ALIGNMENT)) {
            take_payload(&rest, ALIGNMENT - offset % ALIGNMENT, 0);
            continue;
        }
        uint64_t header = little_endian(rest, 6, 2);
        if (little_endian(rest, 0, 4) != CONTAINER_MAGIC || header < CONTAINER_HEADER)
            return false;
        struct bytes entries = take_payload(&rest, header, little_endian(rest, 8, 8));
        if (!entries.start || !count_container(counts, entries))
            return false;
    }
    return true;
}

void parse_fatbin(struct bytes section, struct file *file)
{
    struct target_counts counts = {0};
    LIST(struct gpu_target) targets = {0};
    if (!count_section(&counts, section))
        return;
    for (size_t i = 0; i < counts.count; i++)
        list_add(&targets, &counts.targets[i]);
    list_sort(&targets, compare_gpu_targets);
    file->gpu_code = EMPTY_LIST;
    file->ptx_version = counts.ptx_version;
    EACH (const struct gpu_target, target, targets)
        list_add(&file->gpu_code, format("%s=%d", gpu_target_name(target), target->entries));
}

void read_gpu_code(struct file *file)
{
    struct elf_file elf = elf_file_open(&(struct file){.path = file->path});
    parse_fatbin(elf_file_section(&elf, ".nv_fatbin"), file);
    elf_file_close(&elf);
}
