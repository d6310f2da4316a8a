/* Calls the functions that its arguments name, each with a pointer, and exits with 1 at the first
 * that fails. An argument with a slash is a library to load, and "crash" is the program's own bug.
 */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>

int main(int count, char **arguments)
{
    void *library = RTLD_DEFAULT;
    for (int i = 1; i < count; i++) {
        if (strchr(arguments[i], '/')) {
            library = dlopen(arguments[i], RTLD_NOW);
        } else if (strcmp(arguments[i], "crash") == 0) {
            raise(SIGSEGV);
        } else {
            int (*function)(void *, size_t) = dlsym(RTLD_DEFAULT, arguments[i]);
            if (!function)
                function = dlsym(library, arguments[i]);
            void *result = NULL;
            if (function(strcmp(arguments[i], "cuInit") ? &result : NULL, 1))
                return 1;
        }
    }
    return 0;
}
