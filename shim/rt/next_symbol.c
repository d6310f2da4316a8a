#include "rt/next_symbol.h"

#include <stdatomic.h>

#include "rt/elf_image.h"
#include "rt/nolibc.h"

static bool is_glibc(const struct image *image)
{
    return image->soname &&
           (text_equal(image->soname, "libc.so.6") || text_equal(image->soname, "libdl.so.2") ||
            text_equal(image->soname, "libpthread.so.0"));
}

bool real_is_late(void)
{
    static enum { UNASKED, EARLY, LATE } answer;
    for (const struct link_map *map = _r_debug.r_map; map && !answer; map = map->l_next) {
        const char *soname = image_read(map->l_addr, map->l_ld).soname;
        if (map->l_ld == _DYNAMIC)
            answer = EARLY;
        else if (soname && text_equal(soname, "libc.so.6"))
            answer = LATE;
    }
    return answer == LATE;
}

enum source { NEXT_DEFINITION, GLIBC_ONLY };

/* Takes no lock: the walk ends at glibc, and objects loaded at start-up are never unloaded. */
static void *find(const char *name, enum source source)
{
    bool after_shim = real_is_late();
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        struct image image = image_read(map->l_addr, map->l_ld);
        if (is_glibc(&image) ||
            (after_shim && source == NEXT_DEFINITION && map->l_ld != _DYNAMIC)) {
            const Elf64_Sym *symbol = image_find_function(&image, name);
            if (symbol)
                return (void *)(image.base + symbol->st_value);
        }
        after_shim = after_shim || map->l_ld == _DYNAMIC;
    }
    return NULL;
}

void *real_next(const char *name)
{
    return find(name, NEXT_DEFINITION);
}

void *real_glibc(const char *name)
{
    return find(name, GLIBC_ONLY);
}

const char *real_name_of_shim(void)
{
    const struct link_map *map = _r_debug.r_map;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return map ? map->l_name : "";
}

/* Threads that race in these two store the same values. */

const struct real_functions *real(void)
{
    static struct real_functions functions;
    static atomic_bool found;
    if (!found) {
        functions.dl_iterate_phdr = find("dl_iterate_phdr", GLIBC_ONLY);
        functions.getauxval = find("getauxval", GLIBC_ONLY);
        functions.on_exit = find("on_exit", GLIBC_ONLY);
        functions.register_atfork = find("__register_atfork", GLIBC_ONLY);
        found = true;
    }
    return &functions;
}

static long give_zero(void)
{
    return 0;
}

const struct real_dl_functions *real_dl(void)
{
#define ZERO ((void *)give_zero)
    static const struct real_dl_functions absent = {ZERO, ZERO, ZERO, ZERO, ZERO,
                                                    ZERO, ZERO, ZERO, ZERO, ZERO};
    static struct real_dl_functions functions;
    static atomic_bool found;
    if (!found) {
        if (!find("dlsym", GLIBC_ONLY))
            return &absent;
        functions.dlopen = find("dlopen", NEXT_DEFINITION);
        functions.dlmopen = find("dlmopen", NEXT_DEFINITION);
        functions.dlsym = find("dlsym", NEXT_DEFINITION);
        functions.dlvsym = find("dlvsym", NEXT_DEFINITION);
        functions.dlclose = find("dlclose", NEXT_DEFINITION);
        functions.dlinfo = find("dlinfo", NEXT_DEFINITION);
        functions.dlerror = find("dlerror", NEXT_DEFINITION);
        functions.dladdr = find("dladdr", NEXT_DEFINITION);
        functions.dladdr1 = find("dladdr1", NEXT_DEFINITION);
        functions.glibc_dlsym = find("dlsym", GLIBC_ONLY);
        found = true;
    }
    return &functions;
}
