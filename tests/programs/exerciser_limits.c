/* What the program has and may do: descriptors, limits, its user and its environment. */
#include "exerciser.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

CASE(descriptors)
{
    void *library = open_library(0);
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(folder));)
        printf("%s ", entry->d_name);
    for (int descriptor = 3; descriptor < 256; descriptor++)
        close(descriptor);
    int own = open("own", O_RDWR | O_CREAT | O_TRUNC, 0600);
    call(library, "cudnnDestroy", 4000);
    printf("descriptor %d holds %ld bytes\n", own, (long)lseek(own, 0, SEEK_END));
}

static void limited(int resource, rlim_t limit)
{
    void *library = open_library(0);
    struct rlimit before;
    getrlimit(resource, &before);
    setrlimit(resource, &(struct rlimit){limit, before.rlim_max});
    for (int status = 4000; status < 4100; status++)
        call(library, "cudnnDestroy", status);
    if (resource == RLIMIT_NOFILE)
        setrlimit(resource, &before);
    puts("survived");
}

CASE(no_descriptors_left)
{
    limited(RLIMIT_NOFILE, 3);
}

CASE(small_files_only)
{
    limited(RLIMIT_FSIZE, 4096);
}

CASE(many_kinds)
{
    void *library = open_library(0);
    for (int status = 4000; status < 5000; status++)
        call(library, "cudnnDestroy", status);
    puts("survived");
}

CASE(another_user)
{
    void *library = open_library(0);
    printf("%d\n", setuid(65534));
    call(library, "cudnnDestroy", 4000);
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* With KEPT set, the two variables that every traced program has are left out. */
CASE(environment)
{
    char **entry = environ;
    while (*entry)
        entry++;
    /* qemu reverses the order at each exec. */
    if (getenv("KEPT"))
        qsort(environ, (size_t)(entry - environ), sizeof *entry, compare_entries);
    for (char **shown = environ; *shown; shown++)
        if (!getenv("KEPT") || !(strstr(*shown, "LD_PRELOAD=") || strstr(*shown, "CUDAWHY_DIR=")))
            puts(*shown);
    /* As Go's runtime finds it. */
    const Elf64_auxv_t *auxiliary = (const Elf64_auxv_t *)(entry + 1);
    while (auxiliary->a_type != AT_NULL && auxiliary->a_type != AT_PAGESZ)
        auxiliary++;
    if (!getenv("PWD"))
        printf("auxiliary vector %s\n", auxiliary->a_type == AT_PAGESZ ? "found" : "lost");
    call(open_library(0), "cudnnDestroy", 4000);
}
