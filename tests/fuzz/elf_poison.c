/* libelf maps whole pages, in which ASan would not see a read past the end of the file. */
#include <libelf.h>
#include <sanitizer/asan_interface.h>
#include <unistd.h>

static void mark_rest_of_page(Elf *elf, void (*mark)(const volatile void *, size_t))
{
    size_t size = 0;
    const char *start = elf_rawfile(elf, &size);
    if (start)
        mark(start + size, -size % (size_t)getpagesize());
}

Elf *fake_elf_begin(int descriptor, Elf_Cmd command, Elf *archive)
{
    Elf *elf = elf_begin(descriptor, command, archive);
    mark_rest_of_page(elf, __asan_poison_memory_region);
    return elf;
}

int fake_elf_end(Elf *elf)
{
    mark_rest_of_page(elf, __asan_unpoison_memory_region);
    return elf_end(elf);
}
