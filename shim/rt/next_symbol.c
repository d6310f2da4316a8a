#include "rt/next_symbol.h"

#include <stdatomic.h>

#include "rt/nolibc.h"

static bool is_glibc(const struct image *image)
{
    return image->soname &&
           (text_equal(image->soname, "libc.so.6") || text_equal(image->soname, "libdl.so.2") ||
            text_equal(image->soname, "libpthread.so.0"));
}

static struct {
    struct image image;
    bool follows_shim;
    atomic_bool is_found;
} libc;

/* Needs no lock, since threads that race store the same values. */
const struct image *libc_image(void)
{
    for (const struct link_map *map = _r_debug.r_map; map && !libc.is_found; map = map->l_next) {
        if (map->l_ld == _DYNAMIC) {
            libc.follows_shim = true;
            continue;
        }
        struct image image = image_read(map->l_addr, map->l_ld);
        if (image.soname && text_equal(image.soname, "libc.so.6")) {
            libc.image = image;
            libc.is_found = true;
        }
    }
    return &libc.image;
}

bool shim_is_loaded_late(void)
{
    libc_image();
    return libc.is_found && !libc.follows_shim;
}

static void *find_in_libc(const char *name)
{
    const Elf64_Sym *symbol = image_find_function(libc_image(), name);
    return symbol ? (void *)(libc.image.base + symbol->st_value) : NULL;
}

enum source { NEXT_DEFINITION, GLIBC_ONLY };

/* Needs no lock: the walk stops at glibc, and objects loaded at start-up are never unloaded. */
static void *find(const char *name, enum source source)
{
    bool after_shim = shim_is_loaded_late();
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

void *next_symbol(const char *name)
{
    return find(name, NEXT_DEFINITION);
}

void *glibc_symbol(const char *name)
{
    return find(name, GLIBC_ONLY);
}

const char *shim_loaded_name(void)
{
    const struct link_map *map = _r_debug.r_map;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return map ? map->l_name : "";
}

/* The next two accessors need no lock, since threads that race store the same values. */

const struct glibc_functions *glibc_functions(void)
{
    static struct glibc_functions functions;
    static atomic_bool found;
    if (!found) {
        functions.dl_iterate_phdr = find_in_libc("dl_iterate_phdr");
        functions.getauxval = find_in_libc("getauxval");
        functions.on_exit = find_in_libc("on_exit");
        functions.register_atfork = find_in_libc("__register_atfork");
        found = true;
    }
    return &functions;
}

static long return_zero(void)
{
    return 0;
}

const struct dl_functions *next_dl_functions(void)
{
#define ZERO ((void *)return_zero)
    static const struct dl_functions without_libdl = {ZERO, ZERO, ZERO, ZERO, ZERO,
                                                      ZERO, ZERO, ZERO, ZERO, ZERO};
    static struct dl_functions functions;
    static atomic_bool found;
    if (!found) {
        if (!find("dlsym", GLIBC_ONLY))
            return &without_libdl;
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
