#include "collect/linking.h"

#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/demangle.h"
#include "base/system.h"
#include "elf/elf_symbols.h"
#include "loader/disk.h"
#include "nvidia/libraries.h"

/* As in "nccl" and "cuda". */
enum { SHORTEST_TELLING_PREFIX = 4 };
enum { ALLOWED_MILLISECONDS = 5000 };

struct library {
    const struct file *file;
    struct elf_file elf;
    struct elf_symbols *symbols;
    struct list paths; /* real ones; hard links give several */
};

static void add_copy(struct linking *linking, const char *name, const struct library *library)
{
    struct list *copies = table_get(&linking->by_name, name);
    if (!copies)
        table_set(&linking->by_name, name, copies = NEW(struct list, 0));
    list_add_once(copies, library);
}

static struct list copies_of(const struct linking *linking, const char *name)
{
    const struct list *copies = table_get(&linking->by_name, path_basename(name));
    return copies ? *copies : (struct list){0};
}

static struct library *open_library(struct linking *linking, const struct file *file)
{
    struct library *library =
        NEW(struct library, file, elf_file_open(&(struct file){.path = file->path}), NULL, {0});
    /* The file stays mapped, and there may be more files than descriptors. */
    close(library->elf.descriptor);
    library->elf.descriptor = -1;
    library->symbols = elf_symbols_of(&library->elf);
    if (!library->symbols) {
        elf_file_close(&library->elf);
        return NULL;
    }
    table_set(&linking->by_identity, identity_of_file(file), library);
    list_add(&linking->libraries, library);
    return library;
}

static struct library *library_of(const struct linking *linking, const struct file *file)
{
    return file ? table_get(&linking->by_identity, identity_of_file(file)) : NULL;
}

struct linking linking_open(struct list files)
{
    struct linking linking = {.deadline = milliseconds_now() + ALLOWED_MILLISECONDS};
    EACH (const struct file, file, files) {
        struct library *library = library_of(&linking, file);
        if (file->problem || !file->real || (!library && !(library = open_library(&linking, file))))
            continue;
        list_add_text_once(&library->paths, file->real);
        add_copy(&linking, path_basename(file->path), library);
        add_copy(&linking, soname_of(file), library);
    }
    return linking;
}

void linking_close(struct linking *linking)
{
    EACH (struct library, library, linking->libraries)
        elf_file_close(&library->elf);
}

static bool has_time(struct linking *linking)
{
    linking->ran_out_of_time |= milliseconds_now() > linking->deadline;
    return !linking->ran_out_of_time;
}

static const char *kept(const char *text)
{
    return text ? format("%s", text) : NULL;
}

static struct list reach_of(const struct linking *linking, const struct library *start)
{
    struct list reach = {0};
    list_add(&reach, start);
    EACH (const struct library, library, reach) {
        EACH (const char, needed, library->file->needed) {
            struct list copies = copies_of(linking, needed);
            EACH (const struct library, copy, copies)
                list_add_once(&reach, copy);
        }
    }
    return reach;
}

struct list linking_reach(const struct linking *linking, const struct file *program)
{
    struct list reach = reach_of(linking, library_of(linking, program));
    struct list files = {0};
    EACH (const struct library, library, reach)
        list_add(&files, library->file);
    return files;
}

/* The bytes that another name must share to be from the same library: "_ZN3c10", "nccl". */
static size_t telling_prefix(const char *name)
{
    if (!starts_with(name, "_Z"))
        return strspn(name, "_") + SHORTEST_TELLING_PREFIX;
    const char *number = name + strcspn(name, "0123456789");
    int length = leading_number(number);
    return (size_t)(number - name) + strspn(number, "0123456789") + (length > 0 ? length : 0);
}

static void guess_library(struct symbol *symbol, const struct library *dependent,
                          struct list libraries)
{
    struct likeness best = {.shared = telling_prefix(symbol->name) - 1};
    EACH (const struct library, library, libraries) {
        if (library == dependent || library_is_glibcs(library->file->path))
            continue;
        struct likeness likeness = elf_symbols_most_like(library->symbols, symbol->name);
        if (likeness.shared > best.shared) {
            best = likeness;
            symbol->expected_in = soname_of(library->file);
        }
    }
    if (best.symbol && !equal(best.symbol, symbol->name) &&
        equal(demangled(best.symbol), demangled(symbol->name)))
        symbol->similar = kept(best.symbol);
}

static void add_symbol(struct linking *linking, const struct library *dependent, const char *path,
                       struct import import)
{
    EACH (const struct symbol, known, linking->symbols)
        if (equal(known->name, import.symbol) && equal(known->dependent, path))
            return;
    struct symbol *symbol = NEW(struct symbol, .name = kept(import.symbol), .dependent = path,
                                .version = kept(import.version));
    struct list reach = reach_of(linking, dependent);
    EACH (const struct library, library, linking->libraries) {
        if (!elf_symbols_define(library->symbols, import.symbol, import.version))
            continue;
        list_add_all(&symbol->defined_in, library->paths);
        if (!symbol->expected_in || list_has(reach, library))
            symbol->expected_in = soname_of(library->file);
    }
    if (!symbol->expected_in)
        guess_library(symbol, dependent, reach);
    /* An extension may leave it to its framework to have loaded the library. */
    if (!symbol->expected_in && starts_with(symbol->name, "_Z"))
        guess_library(symbol, dependent, linking->libraries);
    symbol->expected_in = or_else(kept(import.library), symbol->expected_in);
    list_add(&linking->symbols, symbol);
}

void linking_explain(struct linking *linking, const struct file *dependent, struct link_error error)
{
    const struct library *library = library_of(linking, dependent);
    if (!library || !error.symbol || !has_time(linking))
        return;
    struct import found = {error.symbol, error.version, soname_of(dependent)};
    struct list imports = elf_symbols_imports(library->symbols);
    /* What it does not import was looked for in it, by dlsym. */
    EACH (const struct import, import, imports)
        if (equal(import->symbol, error.symbol))
            found = *import;
    add_symbol(linking, library, dependent->real, found);
}

static bool is_defined_in_any(struct list libraries, const struct import *import)
{
    EACH (const struct library, library, libraries)
        if (elf_symbols_define(library->symbols, import->symbol, import->version))
            return true;
    return false;
}

void linking_find_unresolved(struct linking *linking, struct list files)
{
    struct list libraries = {0};
    EACH (const struct file, file, files)
        list_add_once(&libraries, library_of(linking, file));
    EACH (const struct file, file, files) {
        const struct library *library = library_of(linking, file);
        struct list imports =
            library && has_time(linking) ? elf_symbols_imports(library->symbols) : (struct list){0};
        EACH (const struct import, import, imports) {
            if (import->symbol && !library_is_glibcs(import->library ? import->library : "") &&
                !is_defined_in_any(libraries, import)) {
                add_symbol(linking, library, file->real, *import);
                break;
            }
        }
    }
}

/* One DT_NEEDED entry, and what is worked out once for its thousands of imports. */
struct dependency {
    const struct library *dependent;
    const char *name;
    struct list copies;
    bool is_glibcs, is_nvidias;
};

/* A symbol may come from any library that is loaded, and does move between them. */
static bool comes_from_elsewhere(const struct linking *linking, const struct dependency *dependency,
                                 const struct library *copy, const struct import *import)
{
    const struct file *neighbours[] = {dependency->dependent->file, copy->file};
    for (size_t i = 0; i < COUNT_OF(neighbours); i++)
        EACH (const char, other, neighbours[i]->needed)
            if (!equal(other, dependency->name) &&
                is_defined_in_any(copies_of(linking, other), import))
                return true;
    return false;
}

/* Without a version, only another copy or NVIDIA's naming tells whose symbol it is. */
static bool lacks_unversioned(const struct linking *linking, const struct dependency *dependency,
                              const struct library *copy, const struct import *import)
{
    bool is_nvidias = dependency->is_nvidias && symbol_looks_like_nvidias(import->symbol);
    if ((dependency->copies.count < 2 && !is_nvidias) ||
        elf_symbols_define(copy->symbols, import->symbol, NULL))
        return false;
    if (is_defined_in_any(dependency->copies, import))
        return !comes_from_elsewhere(linking, dependency, copy, import);
    return is_nvidias && !comes_from_elsewhere(linking, dependency, copy, import) &&
           !is_defined_in_any(linking->libraries, import) &&
           elf_symbols_most_like(copy->symbols, import->symbol).shared >=
               telling_prefix(import->symbol);
}

static bool is_lacking(const struct linking *linking, const struct dependency *dependency,
                       const struct library *copy, const struct import *import)
{
    if (!import->library)
        return !dependency->is_glibcs && lacks_unversioned(linking, dependency, copy, import);
    if (!equal(import->library, dependency->name))
        return false;
    if (!import->symbol)
        return !elf_symbols_have_version(copy->symbols, import->version);
    return !dependency->is_glibcs &&
           !elf_symbols_define(copy->symbols, import->symbol, import->version) &&
           !comes_from_elsewhere(linking, dependency, copy, import);
}

static void find_gap(struct linking *linking, const struct dependency *dependency,
                     struct list imports, const struct library *copy)
{
    const struct import *lacking = NULL;
    /* Of the versions, the newest says the most. */
    EACH (const struct import, import, imports)
        if ((!lacking || (!import->symbol && strverscmp(import->version, lacking->version) > 0)) &&
            is_lacking(linking, dependency, copy, import))
            lacking = import;
    if (!lacking)
        return;
    EACH (const char, dependent, dependency->dependent->paths)
        EACH (const char, path, copy->paths)
            list_add(&linking->gaps, NEW(struct missing_symbol, dependent, path,
                                         kept(lacking->symbol), kept(lacking->version)));
}

void linking_find_missing_symbols(struct linking *linking)
{
    EACH (const struct library, dependent, linking->libraries) {
        struct list imports = elf_symbols_imports(dependent->symbols);
        EACH (const char, name, dependent->file->needed) {
            struct dependency dependency = {dependent, name, copies_of(linking, name),
                                            library_is_glibcs(name), family_of(name) != NULL};
            EACH (const struct library, copy, dependency.copies)
                if (has_time(linking))
                    find_gap(linking, &dependency, imports, copy);
        }
    }
}
