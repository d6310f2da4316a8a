#include "collect/interposers.h"

#include <string.h>

#include "base/text.h"
#include "elf/elf_file.h"
#include "elf/elf_symbols.h"
#include "events.h"
#include "nvidia/libraries.h"
#include "os/fs.h"
#include "watched.h"

/* People also preload whole frameworks, whose data is too large to read for this. */
enum { MAX_BYTES_SEARCHED = 16 << 20 };

LIST(const char) read_system_preloads(void)
{
    LIST(const char) preloads = {0};
    LIST(const char) lines = split(read_file("/etc/ld.so.preload", NULL), "\n");
    EACH (const char, line, lines) {
        LIST(const char) entries = split(text_slice(line, strcspn(line, "#")), " \t:");
        EACH (const char, entry, entries)
            list_add(&preloads, *entry ? entry : NULL);
    }
    return preloads;
}

static bool is_watched(const char *name)
{
    return symbol_has_watched_prefix(name) && watched_find(name);
}

static bool has_name_of_watched_function(struct bytes data)
{
    if (!data.size || data.size > MAX_BYTES_SEARCHED)
        return false;
    const char *limit = data.start + data.size;
    const char *end;
    for (const char *text = data.start; (end = memchr(text, 0, (size_t)(limit - text)));
         text = end + 1)
        if (is_watched(text))
            return true;
    return false;
}

/* To patch a function or a GOT entry, a library must find it by name and make it writable. */
static bool may_patch_cuda(const struct elf_file *elf, const struct elf_symbols *symbols)
{
    bool changes_protection = false;
    LIST(const struct import) imports = elf_symbols_imports(symbols);
    EACH (const struct import, import, imports)
        changes_protection |= equal(import->symbol, "mprotect");
    return changes_protection && has_name_of_watched_function(elf_file_section(elf, ".rodata"));
}

static void read_interposer(struct file *file)
{
    struct elf_file elf = elf_file_open(&(struct file){.path = file->path});
    const struct elf_symbols *symbols = elf_symbols_of(&elf);
    if (symbols) {
        file->cuda_exports = elf_symbols_exports(symbols, is_watched);
        file->patches_cuda = may_patch_cuda(&elf, symbols);
    }
    elf_file_close(&elf);
}

void read_interposers(LIST(struct file) files, LIST(const char) preloads)
{
    LIST(const char) names = {0};
    EACH (const char, preload, preloads)
        list_add_text_once(&names, path_basename(preload));
    EACH (struct file, file, files)
        if ((file->wraps_dlsym || list_has_text(names, path_basename(file->path))) &&
            !family_of(file->path) && !equal(file->soname, SHIM_NAME))
            read_interposer(file);
}
