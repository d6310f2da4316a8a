/* A test double of libcudnn_cnn_infer.so.8. Its constructor tries to load TRIES and to find
 * LOOKS_UP there, does without them, and never reads dlerror. */
#include <dlfcn.h>

void *optional_library, *optional_function;

#ifdef TRIES
__attribute__((constructor)) static void load_optional_library(void)
{
    optional_library = dlopen(TRIES, RTLD_LAZY);
#ifdef LOOKS_UP
    optional_function = dlsym(optional_library, LOOKS_UP);
#endif
}
#endif
