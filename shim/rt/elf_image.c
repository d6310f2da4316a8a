#include "rt/elf_image.h"

#include "rt/nolibc.h"

enum { HIDDEN_VERSION = 0x8000 };

/* What to add to the dynamic section's pointers. The loader relocates them in place unless the
 * section is read-only. DT_STRTAB shows which case this is. DT_SYMTAB would not, because the shim
 * may have pointed it at a copy below the base address. */
static uintptr_t bias_of(uintptr_t base, const Elf64_Dyn *dynamic)
{
    for (const Elf64_Dyn *entry = dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            return entry->d_un.d_ptr < base ? base : 0;
    return 0;
}

struct image image_read(uintptr_t base, Elf64_Dyn *dynamic)
{
    struct image image = {.base = base};
    const Elf64_Dyn *soname = NULL;
    size_t relative_count = 0;
    uintptr_t bias = bias_of(base, dynamic);
    for (Elf64_Dyn *entry = dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        void *address = (void *)(bias + entry->d_un.d_ptr);
        switch (entry->d_tag) {
        case DT_SONAME:
            soname = entry;
            break;
        case DT_STRTAB:
            image.strings = address;
            break;
        case DT_SYMTAB:
            image.symbols = address;
            image.symbols_entry = entry;
            break;
        case DT_VERSYM:
            image.symbol_versions = address;
            break;
        case DT_GNU_HASH:
            image.gnu_hash = address;
            break;
        case DT_HASH:
            image.sysv_hash = address;
            break;
        case DT_RELA:
            image.data_slots.first = address;
            break;
        case DT_RELASZ:
            image.data_slots.count = entry->d_un.d_val / sizeof(Elf64_Rela);
            break;
        case DT_RELACOUNT:
            relative_count = entry->d_un.d_val;
            break;
        case DT_JMPREL:
            image.call_slots.first = address;
            break;
        case DT_PLTRELSZ:
            image.call_slots.count = entry->d_un.d_val / sizeof(Elf64_Rela);
            break;
        default:
            break;
        }
    }
    if (soname && image.strings)
        image.soname = image.strings + soname->d_un.d_val;
    if (relative_count && relative_count <= image.data_slots.count) {
        image.data_slots.first += relative_count;
        image.data_slots.count -= relative_count;
    }
    return image;
}

struct gnu_table {
    uint32_t bucket_count;
    uint32_t first_symbol;
    const uint32_t *buckets;
    const uint32_t *chains; /* index: symbol - first_symbol; the low bit ends a chain */
};

static struct gnu_table gnu_table_of(const uint32_t *header)
{
    const uint32_t *buckets = header + 4 + (size_t)header[2] * 2;
    return (struct gnu_table){header[0], header[1], buckets, buckets + header[0]};
}

static bool is_default_version_of(const struct image *image, size_t index, const char *name,
                                  int type)
{
    const Elf64_Sym *symbol = &image->symbols[index];
    if (image->symbol_versions && (image->symbol_versions[index] & HIDDEN_VERSION))
        return false;
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == type &&
           text_equal(image->strings + symbol->st_name, name);
}

static const Elf64_Sym *find_by_gnu_hash(const struct image *image, const char *name, int type)
{
    struct gnu_table table = gnu_table_of(image->gnu_hash);
    uint32_t hash = 5381;
    for (const char *byte = name; *byte; byte++)
        hash = hash * 33 + (unsigned char)*byte;
    for (uint32_t index = table.bucket_count ? table.buckets[hash % table.bucket_count] : 0; index;
         index++) {
        uint32_t link = table.chains[index - table.first_symbol];
        if ((link | 1) == (hash | 1) && is_default_version_of(image, index, name, type))
            return &image->symbols[index];
        if (link & 1)
            break;
    }
    return NULL;
}

static const Elf64_Sym *find_symbol(const struct image *image, const char *name, int type)
{
    if (!image->symbols || !image->strings)
        return NULL;
    if (image->gnu_hash)
        return find_by_gnu_hash(image, name, type);
    size_t count = image_symbol_count(image);
    for (size_t index = 0; index < count; index++)
        if (is_default_version_of(image, index, name, type))
            return &image->symbols[index];
    return NULL;
}

const Elf64_Sym *image_find_function(const struct image *image, const char *name)
{
    return find_symbol(image, name, STT_FUNC);
}

const Elf64_Sym *image_find_variable(const struct image *image, const char *name)
{
    return find_symbol(image, name, STT_OBJECT);
}

size_t image_symbol_count(const struct image *image)
{
    if (!image->gnu_hash)
        return image->sysv_hash ? image->sysv_hash[1] : 0;
    struct gnu_table table = gnu_table_of(image->gnu_hash);
    uint32_t last = 0;
    for (uint32_t bucket = 0; bucket < table.bucket_count; bucket++)
        if (table.buckets[bucket] > last)
            last = table.buckets[bucket];
    if (!last)
        return table.first_symbol;
    while (!(table.chains[last - table.first_symbol] & 1))
        last++;
    return (size_t)last + 1;
}
