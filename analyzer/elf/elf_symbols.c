#include "elf/elf_symbols.h"

#include <gelf.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"

enum { VERSION_INDEX_MASK = 0x7fff, MAX_VERSIONS = 4096, HASH_HEADER_WORDS = 4 };

struct elf_symbols {
    /* Indexed directly, as gelf_getsym is too slow for a framework's half a million symbols. */
    const Elf64_Sym *table;
    size_t count;
    struct bytes strings;
    Elf_Data *version_indices, *hash;
    TABLE(const char) defined_versions;   /* by version index */
    TABLE(struct import) needed_versions; /* by version index */
    LIST(const char) version_names;
    LIST(struct import) version_needs;
    TABLE(LIST(Elf64_Sym)) by_name; /* of the first `indexed` symbols */
    size_t indexed;
};

static const char *string_at(const struct elf_symbols *symbols, size_t offset)
{
    return offset < symbols->strings.size ? symbols->strings.start + offset : "";
}

static void read_definitions(struct elf_symbols *symbols, Elf_Data *data)
{
    GElf_Verdef definition;
    GElf_Verdaux name;
    unsigned at = 0;
    for (int i = 0; i < MAX_VERSIONS && gelf_getverdef(data, (int)at, &definition) &&
                    gelf_getverdaux(data, (int)(at + definition.vd_aux), &name);
         i++, at += definition.vd_next) {
        list_add(&symbols->version_names, string_at(symbols, name.vda_name));
        if (!(definition.vd_flags & VER_FLG_BASE))
            table_set(&symbols->defined_versions, format("%u", definition.vd_ndx),
                      list_last(&symbols->version_names));
        if (!definition.vd_next)
            break;
    }
}

static void read_needs(struct elf_symbols *symbols, Elf_Data *data)
{
    GElf_Verneed library;
    GElf_Vernaux version;
    int left = MAX_VERSIONS;
    for (unsigned at = 0; left-- > 0 && gelf_getverneed(data, (int)at, &library);
         at += library.vn_next) {
        for (unsigned next = at + library.vn_aux;
             left-- > 0 && gelf_getvernaux(data, (int)next, &version); next += version.vna_next) {
            const struct import *need =
                NEW(struct import, .version = string_at(symbols, version.vna_name),
                    .library = string_at(symbols, library.vn_file));
            table_set(&symbols->needed_versions,
                      format("%d", version.vna_other & VERSION_INDEX_MASK), need);
            list_add(&symbols->version_needs, version.vna_flags & VER_FLG_WEAK ? NULL : need);
            if (!version.vna_next)
                break;
        }
        if (!library.vn_next)
            break;
    }
}

static Elf_Scn *section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

static Elf_Data *data_of_type(Elf *elf, uint32_t type)
{
    Elf_Data *data = elf_getdata(section_of_type(elf, type, &(GElf_Shdr){0}), NULL);
    return data && data->d_buf ? data : NULL;
}

struct elf_symbols *elf_symbols_of(const struct elf_file *elf)
{
    GElf_Shdr header = {0};
    const Elf_Data *table = elf_getdata(section_of_type(elf->elf, SHT_DYNSYM, &header), NULL);
    const Elf_Data *strings =
        table ? elf_getdata(elf_getscn(elf->elf, header.sh_link), NULL) : NULL;
    if (!strings || table->d_type != ELF_T_SYM || !table->d_buf || !strings->d_buf ||
        !strings->d_size || ((const char *)strings->d_buf)[strings->d_size - 1])
        return NULL;
    struct elf_symbols *symbols =
        NEW(struct elf_symbols, .table = table->d_buf, .count = table->d_size / sizeof(Elf64_Sym),
            .strings = {strings->d_buf, strings->d_size},
            .version_indices = data_of_type(elf->elf, SHT_GNU_versym),
            .hash = data_of_type(elf->elf, SHT_GNU_HASH));
    read_definitions(symbols, data_of_type(elf->elf, SHT_GNU_verdef));
    read_needs(symbols, data_of_type(elf->elf, SHT_GNU_verneed));
    return symbols;
}

static long version_index(const struct elf_symbols *symbols, size_t symbol)
{
    GElf_Versym index = 0;
    gelf_getversym(symbols->version_indices, (int)symbol, &index);
    return index & VERSION_INDEX_MASK;
}

LIST(struct import) elf_symbols_imports(const struct elf_symbols *symbols)
{
    LIST(struct import) imports = {0};
    list_add_all(&imports, symbols->version_needs);
    for (size_t i = 0; i < symbols->count; i++) {
        const Elf64_Sym *symbol = &symbols->table[i];
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL)
            continue;
        const struct import *need =
            table_get_number(&symbols->needed_versions, version_index(symbols, i));
        list_add(&imports, NEW(struct import, string_at(symbols, symbol->st_name),
                               need ? need->version : NULL, need ? need->library : NULL));
    }
    return imports;
}

LIST(const char) elf_symbols_exports(const struct elf_symbols *symbols,
                                     bool (*is_wanted)(const char *name))
{
    LIST(const char) names = {0};
    for (size_t i = 0; i < symbols->count; i++) {
        const char *name = string_at(symbols, symbols->table[i].st_name);
        if (symbols->table[i].st_shndx != SHN_UNDEF && is_wanted(name))
            list_add(&names, text_slice(name, strlen(name)));
    }
    return names;
}

static bool is_definition(const struct elf_symbols *symbols, size_t index, const char *name,
                          const char *version)
{
    if (symbols->table[index].st_shndx == SHN_UNDEF ||
        !equal(string_at(symbols, symbols->table[index].st_name), name))
        return false;
    const char *defined_version =
        table_get_number(&symbols->defined_versions, version_index(symbols, index));
    return !version || !defined_version || equal(defined_version, version);
}

/* Returns 1 for an index out of range, which ends a hash chain. */
static uint32_t hash_word(const Elf_Data *hash, size_t index)
{
    uint32_t word = 1;
    if (index < hash->d_size / sizeof word)
        memcpy(&word, (const char *)hash->d_buf + index * sizeof word, sizeof word);
    return word;
}

/* Builds an index by name on first use, for the rare library without a GNU hash table. */
static LIST(Elf64_Sym) symbols_named(struct elf_symbols *symbols, const char *name)
{
    for (; symbols->indexed < symbols->count; symbols->indexed++) {
        const Elf64_Sym *symbol = &symbols->table[symbols->indexed];
        const char *symbol_name = string_at(symbols, symbol->st_name);
        LIST(Elf64_Sym) *same_name = table_get(&symbols->by_name, symbol_name);
        if (!same_name)
            table_set(&symbols->by_name, symbol_name,
                      same_name = arena_copy(&EMPTY_LIST, sizeof EMPTY_LIST));
        list_add(same_name, symbol);
    }
    const LIST(Elf64_Sym) *same_name = table_get(&symbols->by_name, name);
    return same_name ? *same_name : EMPTY_LIST;
}

bool elf_symbols_define(struct elf_symbols *symbols, const char *name, const char *version)
{
    const Elf_Data *hash = symbols->hash;
    size_t bucket_count = hash ? hash_word(hash, 0) : 0;
    if (!bucket_count) {
        LIST(Elf64_Sym) same_name = symbols_named(symbols, name);
        EACH (const Elf64_Sym, symbol, same_name)
            if (is_definition(symbols, (size_t)(symbol - symbols->table), name, version))
                return true;
        return false;
    }
    uint32_t code = 5381;
    for (const char *byte = name; *byte; byte++)
        code = code * 33 + (unsigned char)*byte;
    size_t buckets = HASH_HEADER_WORDS + (size_t)hash_word(hash, 2) * 2;
    size_t chains = buckets + bucket_count - hash_word(hash, 1);
    for (size_t i = hash_word(hash, buckets + code % bucket_count); i && i < symbols->count; i++) {
        if (is_definition(symbols, i, name, version))
            return true;
        if (hash_word(hash, chains + i) & 1)
            break;
    }
    return false;
}

bool elf_symbols_have_version(const struct elf_symbols *symbols, const char *version)
{
    return !symbols->version_names.count || list_has_text(symbols->version_names, version);
}

struct similar_symbol elf_symbols_most_similar(const struct elf_symbols *symbols, const char *name)
{
    struct similar_symbol best = {0};
    for (size_t i = 0; i < symbols->count; i++) {
        const char *other = string_at(symbols, symbols->table[i].st_name);
        size_t shared = 0;
        while (name[shared] && name[shared] == other[shared])
            shared++;
        if (shared > best.shared && symbols->table[i].st_shndx != SHN_UNDEF)
            best = (struct similar_symbol){other, shared};
    }
    return best;
}
