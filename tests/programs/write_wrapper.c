/* Another preload that wraps write. It counts the calls, and prints the count at exit. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static int calls;

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    calls++;
    return ((__typeof__(write) *)dlsym(RTLD_NEXT, "write"))(descriptor, bytes, size);
}

__attribute__((destructor)) static void print_count(void)
{
    printf("wrapped %d\n", calls);
}
