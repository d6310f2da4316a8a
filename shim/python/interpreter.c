#include "python/interpreter.h"

#include <stdatomic.h>

#include "rt/elf_image.h"

static const struct python_layout layouts[] = {
    {
        .minor_version = 9,
        .thread = {.frame = 24},
        .frame = {.caller = 24, .code = 32, .instruction = 104, .locals = 360},
        .code = {.size = 176, .file = 104, .name = 112, .first_line = 40, .line_table = 120},
        .characters = {.ascii = 48, .other = 72},
    },
    {
        .minor_version = 10,
        .thread = {.frame = 24},
        .frame = {.caller = 24, .code = 32, .instruction = 96, .locals = 352},
        .code = {.size = 176, .file = 104, .name = 112, .first_line = 40, .line_table = 120},
        .characters = {.ascii = 48, .other = 72},
    },
    {
        .minor_version = 11,
        .thread = {.frame = 56, .has_c_frame = true, .frame_in_c_frame = 8},
        .frame = {.caller = 48, .code = 32, .instruction = 56, .locals = 72},
        .code = {.size = 184, .file = 112, .name = 120, .first_line = 72, .line_table = 136},
        .setup = {.owner = 69, .first_traceable = 168},
        .characters = {.ascii = 48, .other = 72},
    },
    {
        .minor_version = 12,
        .thread = {.frame = 56, .has_c_frame = true, .frame_in_c_frame = 0},
        .frame = {.caller = 8, .code = 0, .instruction = 56, .locals = 72},
        .code = {.size = 192, .file = 112, .name = 120, .first_line = 68, .line_table = 136},
        .setup = {.owner = 70, .first_traceable = 176},
        .characters = {.ascii = 40, .other = 56},
    },
    {
        .minor_version = 13,
        .thread = {.frame = 72},
        .frame = {.caller = 8, .code = 0, .instruction = 56, .locals = 72},
        .code = {.size = 200, .file = 112, .name = 120, .first_line = 68, .line_table = 136},
        .setup = {.owner = 70, .first_traceable = 184},
        .characters = {.ascii = 40, .other = 56},
    },
    {
        .minor_version = 14,
        .thread = {.frame = 72},
        .frame = {.caller = 8, .code = 0, .instruction = 56, .locals = 80},
        .code = {.size = 208, .file = 112, .name = 120, .first_line = 68, .line_table = 136},
        .setup = {.owner = 74, .first_traceable = 192},
        .characters = {.ascii = 40, .other = 56},
    },
};

static _Atomic(const struct python_layout *) known_layout;
/* PyGILState_GetThisThreadState. It only reads a pthread key, so it is safe anywhere: CPython calls
 * it from its own handler for fatal signals. */
static uintptr_t (*get_this_thread_state)(void);

static const void *find_variable(const struct image *image, const char *name)
{
    const Elf64_Sym *end = image->symbols + image_symbol_count(image);
    for (const Elf64_Sym *symbol = image->symbols; symbol < end; symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF &&
            text_equal(image->strings + symbol->st_name, name))
            return (const void *)(image->base + symbol->st_value);
    return NULL;
}

/* Returns 0 if the version is unknown, or is an alpha or beta, whose layouts may still change. */
static unsigned minor_version_of(const struct image *image)
{
    enum { RELEASE_CANDIDATE = 0xc };
    const unsigned long *version = find_variable(image, "Py_Version");
    if (version) {
        bool is_abi_frozen = (*version >> 4 & 0xf) >= RELEASE_CANDIDATE;
        return *version >> 24 == 3 && is_abi_frozen ? *version >> 16 & 0xff : 0;
    }
    /* Py_Version was added in 3.11. These three functions were added in 3.11, 3.10 and 3.9. */
    if (image_find_function(image, "PyFrame_GetLasti"))
        return 0;
    if (image_find_function(image, "PyIter_Send"))
        return 10;
    return image_find_function(image, "PyFrame_GetCode") ? 9 : 0;
}

static const struct python_layout *layout_of(const struct image *image)
{
    bool is_cpython = find_variable(image, "_PyRuntime");
    bool is_free_threaded = image_find_function(image, "_Py_DecRefShared");
    unsigned minor_version = is_cpython && !is_free_threaded ? minor_version_of(image) : 0;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor_version == minor_version)
            return &layouts[i];
    return NULL;
}

/* Needs no lock: the walk stops at the loader's own entry, which follows the program and its
 * DT_NEEDED libraries, and objects loaded at start-up are never unloaded. */
__attribute__((constructor)) static void find_interpreter(void)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        struct image image = image_read(map->l_addr, map->l_ld);
        const Elf64_Sym *symbol = image_find_function(&image, "PyGILState_GetThisThreadState");
        if (symbol) {
            get_this_thread_state = (uintptr_t(*)(void))(image.base + symbol->st_value);
            known_layout = layout_of(&image);
        }
        if (symbol || map->l_addr == _r_debug.r_ldbase)
            return;
    }
}

const struct python_layout *python_layout(void)
{
    return known_layout;
}

uintptr_t python_thread_state(void)
{
    return get_this_thread_state();
}
