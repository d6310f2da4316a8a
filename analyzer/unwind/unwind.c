#include "unwind/unwind.h"

#include <gelf.h>
#include <string.h>

#include "base/arena.h"
#include "base/demangle.h"
#include "base/text.h"
#include "stack_copy.h"
#include "unwind/frame_index.h"

enum { MAX_STEPS = 64 };

struct binary {
    struct elf_file elf;
    uint64_t start, end;    /* as linked */
    uint64_t frame_index;   /* the address of .eh_frame_hdr, or 0 */
    struct table functions; /* by address */
};

/* What libunwind sees in place of the process. */
struct stack_view {
    unw_addr_space_t space;
    struct stack_header header;
    const char *objects;
    struct bytes stack;
    struct unwinder *unwinder;
    find_object_file *find;
    const void *context;
};

/* An address of the process, as its file knows it. */
struct location {
    int64_t object;
    struct binary *binary; /* NULL if the file cannot be used */
    uint64_t bias;
};

static struct binary *open_binary(struct unwinder *unwinder, const char *path)
{
    struct binary *binary = table_get(&unwinder->binaries_by_path, path);
    if (binary)
        return binary;
    binary = NEW(struct binary, elf_file_open(&(struct file){.path = path}), .start = UINT64_MAX);
    table_set(&unwinder->binaries_by_path, path, binary);
    list_add(&unwinder->binaries, binary);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf.elf, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME)
            binary->frame_index = segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_vaddr < binary->start)
            binary->start = segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_vaddr + segment.p_memsz > binary->end)
            binary->end = segment.p_vaddr + segment.p_memsz;
    }
    return binary;
}

static struct location locate(const struct stack_view *view, uint64_t address)
{
    struct stack_object found = {0};
    for (size_t i = 0; i < view->header.object_count; i++) {
        struct stack_object object;
        memcpy(&object, view->objects + i * view->header.object_size, sizeof object);
        if (address >= object.start && address < object.end && object.start >= found.start)
            found = object;
    }
    const char *path = found.end ? view->find(found.id, view->context) : NULL;
    struct binary *binary = path ? open_binary(view->unwinder, path) : NULL;
    if (!binary || binary->end - binary->start != found.end - found.start)
        return (struct location){found.id, NULL, found.start};
    return (struct location){found.id, binary, found.start - binary->start};
}

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *procedure,
                          int needs_rules, void *view)
{
    struct location at = locate(view, address);
    if (!at.binary || !at.binary->frame_index)
        return -UNW_ENOINFO;
    return search_frame_index(space, at.bias + at.binary->frame_index, address, procedure,
                              needs_rules, view);
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int is_write,
                       void *argument)
{
    (void)space;
    const struct stack_view *view = argument;
    uint64_t depth = address - view->header.registers[DWARF_STACK_POINTER];
    const char *bytes = NULL;
    if (depth < view->stack.size && view->stack.size - depth >= sizeof *value) {
        bytes = view->stack.start + depth;
    } else {
        struct location at = locate(view, address);
        bytes = at.binary ? elf_file_memory(&at.binary->elf, address - at.bias, sizeof *value).start
                          : NULL;
    }
    if (is_write || !bytes)
        return -UNW_EINVAL;
    memcpy(value, bytes, sizeof *value);
    return 0;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                         int is_write, void *argument)
{
    (void)space;
    const struct stack_view *view = argument;
    if (is_write || number < 0 || number > DWARF_PROGRAM_COUNTER)
        return -UNW_EBADREG;
    *value = view->header.registers[number];
    return 0;
}

static const char *function_at(struct binary *binary, uint64_t address)
{
    const char *key = format("%lx", address);
    const char *name = table_get(&binary->functions, key);
    if (!name) {
        name = demangled(or_else(elf_file_function_at(&binary->elf, address), ""));
        table_set(&binary->functions, key, name);
    }
    return *name ? name : NULL;
}

static struct list walk(unw_cursor_t *cursor, const struct stack_view *view)
{
    struct list frames = {0};
    int64_t shim = locate(view, view->header.registers[DWARF_PROGRAM_COUNTER]).object;
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        unw_word_t address = 0;
        unw_proc_info_t procedure;
        if (unw_get_reg(cursor, UNW_REG_IP, &address) < 0 || !address)
            break;
        /* A call that never returns can be the last thing in its function. */
        struct location at = locate(view, address - 1);
        if (at.object != shim)
            list_add(&frames,
                     NEW(struct unwound_frame, at.object, at.object ? address - at.bias : 0,
                         at.binary ? function_at(at.binary, address - 1 - at.bias) : NULL));
        /* Without rules libunwind would guess, and a wrong frame is worse than none. */
        bool has_rules =
            find_procedure(view->space, address - 1, &procedure, false, (void *)view) == 0;
        if (!has_rules || unw_step(cursor) <= 0)
            break;
    }
    return frames;
}

static bool read_view(struct bytes copy, struct stack_view *view)
{
    struct stack_header *header = &view->header;
    if (copy.size < sizeof *header)
        return false;
    memcpy(header, copy.start, sizeof *header);
    size_t rest = copy.size - sizeof *header;
    if (header->machine != ELF_MACHINE || header->object_size < sizeof(struct stack_object) ||
        header->object_count > rest / header->object_size)
        return false;
    size_t table_size = header->object_count * header->object_size;
    view->objects = copy.start + sizeof *header;
    view->stack = (struct bytes){view->objects + table_size, rest - table_size};
    return true;
}

struct list unwind_stack(struct unwinder *unwinder, struct bytes copy, find_object_file *find,
                         const void *context)
{
    unw_accessors_t accessors = remote_accessors();
    accessors.find_proc_info = find_procedure;
    accessors.access_mem = read_memory;
    accessors.access_reg = read_register;
    struct stack_view view = {.unwinder = unwinder, .find = find, .context = context};
    struct list frames = {0};
    unw_cursor_t cursor;
    if (!read_view(copy, &view) || !(view.space = unw_create_addr_space(&accessors, 0)))
        return frames;
    if (unw_init_remote(&cursor, view.space, &view) == 0)
        frames = walk(&cursor, &view);
    unw_destroy_addr_space(view.space);
    return frames;
}

void unwinder_close(struct unwinder *unwinder)
{
    EACH (struct binary, binary, unwinder->binaries)
        elf_file_close(&binary->elf);
    *unwinder = (struct unwinder){0};
}
