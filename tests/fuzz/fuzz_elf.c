/* The input is an ELF file. */
#include "fuzz.h"

#include <string.h>

#include "collect/cpu_builds.h"
#include "collect/versions.h"
#include "elf/elf_symbols.h"
#include "elf/fatbin.h"
#include "fake_fs.h"

#define PATH "/lib/libctranslate2.so.4"

/* Each of these libraries stores its version in a different way. */
static const char *const SONAMES[] = {"libcudnn_adv.so.9", "libcudnn_ops_infer.so.8",
                                      "libcuda.so.1", "libnccl.so.2", "libnvrtc.so.12"};

static void require_inside(const struct elf_file *elf, struct bytes part)
{
    size_t size = 0;
    const char *start = elf_rawfile(elf->elf, &size);
    REQUIRE(!part.start || (part.start >= start && part.size <= size &&
                            (size_t)(part.start - start) <= size - part.size));
}

static void read_symbols(struct elf_symbols *symbols)
{
    LIST(struct import) imports = elf_symbols_imports(symbols);
    EACH (const struct import, import, imports) {
        REQUIRE((import->symbol || import->version) && !import->version == !import->library);
        touch(import->symbol), touch(import->version), touch(import->library);
        if (import->symbol)
            elf_symbols_define(symbols, import->symbol, import->version);
        else
            elf_symbols_have_version(symbols, import->version);
    }
    struct similar_symbol match = elf_symbols_most_similar(symbols, "cudnnCreate");
    touch(match.symbol);
    if (elf_symbols_define(symbols, "cudnnCreate", "libcudnn.so.9"))
        REQUIRE(match.shared == strlen("cudnnCreate"));
}

static void read_versions(const struct file *file, const struct elf_file *elf)
{
    for (size_t i = 0; i <= COUNT_OF(SONAMES); i++) {
        struct file copy = *file;
        copy.soname = i < COUNT_OF(SONAMES) ? SONAMES[i] : file->soname;
        read_version(&copy, elf);
        REQUIRE(!copy.version || !copy.version[strspn(copy.version, "0123456789.")]);
        REQUIRE(copy.cuda_major >= 0 && copy.driver_cuda >= 0);
    }
}

void fuzz(struct bytes input)
{
    fake_fs_add(PATH, input);
    struct file file = {.path = PATH};
    struct elf_file elf = elf_file_open(&file);
    REQUIRE(file.size == (int64_t)input.size && !elf.elf != !file.problem);
    require_inside(&elf, elf_file_section(&elf, ".rodata"));
    for (uint64_t address = 0x200; address < 0x800; address += 0x20) {
        require_inside(&elf, elf_file_memory(&elf, address, 8));
        touch(elf_file_function_at(&elf, address));
    }
    struct elf_symbols *symbols = elf_symbols_of(&elf);
    if (symbols)
        read_symbols(symbols);
    read_versions(&file, &elf);
    cpu_build_of(&file, &elf);
    elf_file_close(&elf);

    /* These outlive the file. */
    touch(file.problem), touch(file.soname), touch(file.rpath), touch(file.runpath);
    touch(elf.interpreter), touch_all(file.needed);
    read_gpu_code(&file);
    read_compilers_cuda(&file);
}
