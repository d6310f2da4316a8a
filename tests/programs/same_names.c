/* With LIBRARY, unrelated functions named like the shim's hooks. Without it, their caller. */
#include <stdarg.h>
#include <stdio.h>

int wait(int milliseconds);
int execl(const char *path, const char *first, ...);

#ifdef LIBRARY
int wait(int milliseconds)
{
    return milliseconds + 1;
}

int execl(const char *path, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    for (const char *word = first; word; word = va_arg(rest, const char *))
        path = word;
    va_end(rest);
    return *path;
}
#else
int main(void)
{
    printf("%d %c\n", wait(5), execl("/bin/false", "a", "b", "c", "d", "e", "f", "g", NULL));
    return 0;
}
#endif
