#include "cuda/patch.h"

#include "cuda/thunks.h"
#include "events.h"
#include "record/stream.h"
#include "rt/protected_memory.h"

static const struct watched *watched_definition(const struct image *image, const Elf64_Sym *symbol)
{
    return symbol_is_defined_function(symbol) ? watched_find(image->strings + symbol->st_name)
                                              : NULL;
}

static const Elf64_Sym *first_watched_definition(const struct image *image)
{
    size_t count = image->symbols && image->strings ? image_symbol_count(image) : 0;
    for (size_t i = 0; i < count; i++)
        if (watched_definition(image, &image->symbols[i]))
            return &image->symbols[i];
    return NULL;
}

/* A quick test, which avoids reading every symbol of libraries that have nothing to do with
 * CUDA. */
static bool may_be_provider(const struct dl_phdr_info *object, const struct image *image)
{
    /* The shim's own name starts like the driver's. */
    if (image->soname && text_equal(image->soname, SHIM_NAME))
        return false;
    if (file_name_has_watched_stem(
            text_basename(image->soname ? image->soname : object->dlpi_name)))
        return true;
    size_t cursor = 0;
    for (const char *marker; (marker = next_marker_function(&cursor));)
        if (image_find_function(image, marker))
            return true;
    return false;
}

static void point_at_thunks(const struct image *image, Elf64_Sym *symbols, size_t count)
{
    for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
        const struct watched *function = watched_definition(image, symbol);
        const struct thunk *thunk =
            function ? thunk_create(image->base + symbol->st_value, function, symbol) : NULL;
        if (thunk)
            symbol->st_value = thunk_entry(thunk) - image->base;
    }
}

/* For a symbol table that shares pages with code, on a system that forbids writable code. Patches a
 * copy and points DT_SYMTAB at it. */
static void patch_symbol_table_copy(const struct dl_phdr_info *object, const struct image *image,
                                    size_t count)
{
    Elf64_Sym *copy = map_memory(count * sizeof *copy);
    /* If the loader left DT_SYMTAB unrelocated, it would add the base address to our pointer. */
    if (!copy || image->symbols_entry->d_un.d_ptr != (uintptr_t)image->symbols) {
        stream_count_loss();
        return;
    }
    for (size_t i = 0; i < count; i++)
        copy[i] = image->symbols[i];
    point_at_thunks(image, copy, count);
    if (!write_word(object, &image->symbols_entry->d_un.d_ptr, (uintptr_t)copy))
        stream_count_loss();
}

bool patch_provider(const struct dl_phdr_info *object, const struct image *image)
{
    if (!may_be_provider(object, image) || !first_watched_definition(image))
        return false;
    size_t count = image_symbol_count(image);
    size_t size = count * sizeof(Elf64_Sym);
    int protection = protection_at(object, (uintptr_t)image->symbols);
    if (begin_writing(image->symbols, size, protection)) {
        point_at_thunks(image, image->symbols, count);
        end_writing(image->symbols, size, protection);
    } else {
        patch_symbol_table_copy(object, image, count);
    }
    return true;
}

bool provider_is_patched(const struct image *image)
{
    const Elf64_Sym *symbol = first_watched_definition(image);
    return symbol && thunk_at_entry(image->base + symbol->st_value);
}

static void patch_relocations(const struct dl_phdr_info *object, const struct image *image,
                              struct relocations relocations, uintptr_t start, uintptr_t end)
{
    for (size_t i = 0; relocations.first && i < relocations.count; i++) {
        const Elf64_Rela *relocation = &relocations.first[i];
        if (!relocation_holds_address(ELF64_R_TYPE(relocation->r_info)))
            continue;
        uintptr_t *slot = (uintptr_t *)(image->base + relocation->r_offset);
        if (*slot < start || *slot >= end)
            continue;
        const char *name = image->strings + image->symbols[ELF64_R_SYM(relocation->r_info)].st_name;
        const struct watched *function = watched_find(name);
        const struct thunk *thunk = function ? thunk_find(*slot, function) : NULL;
        if (thunk && !write_word(object, slot, thunk_entry(thunk)))
            stream_count_loss();
    }
}

void patch_slots(const struct dl_phdr_info *object, const struct image *image, uintptr_t start,
                 uintptr_t end)
{
    if (!image->symbols || !image->strings)
        return;
    patch_relocations(object, image, image->data_slots, start, end);
    patch_relocations(object, image, image->call_slots, start, end);
}
