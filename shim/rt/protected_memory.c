#include "rt/protected_memory.h"

#include <sys/mman.h>

#include "rt/next_symbol.h"

static uintptr_t page_start(uintptr_t address)
{
    return address & -glibc_functions()->getauxval(AT_PAGESZ);
}

int protection_at(const struct dl_phdr_info *object, uintptr_t address)
{
    int protection = -1;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= page_start(start) &&
            address < page_start(end))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                         (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static bool protect(const void *bytes, size_t size, int protection)
{
    uintptr_t start = page_start((uintptr_t)bytes);
    return SYS(mprotect, start, (uintptr_t)bytes + size - start, protection) == 0;
}

bool begin_writing(const void *bytes, size_t size, int protection)
{
    return protection >= 0 &&
           ((protection & PROT_WRITE) || protect(bytes, size, protection | PROT_WRITE));
}

void end_writing(const void *bytes, size_t size, int protection)
{
    if (!(protection & PROT_WRITE))
        protect(bytes, size, protection);
}

bool write_word(const struct dl_phdr_info *object, uintptr_t *word, uintptr_t value)
{
    int protection = protection_at(object, (uintptr_t)word);
    if (!begin_writing(word, sizeof *word, protection))
        return false;
    *word = value;
    end_writing(word, sizeof *word, protection);
    return true;
}
