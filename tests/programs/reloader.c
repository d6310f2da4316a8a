/* Usage: reloader CASE LIBRARY [PLUGIN]. In each case every dlopen of the library succeeds, or the
 * program exits with 9. Built with -shared, it is the plug-in. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, CYCLES = 200 };

static const char *path;

void fail_to_load(void)
{
    dlopen("libabsent.so", RTLD_NOW);
}

static void *must_open(const char *name, int flags)
{
    void *handle = dlopen(name, flags);
    if (!handle)
        _exit(9);
    return handle;
}

static void *open_only(void *unused)
{
    (void)unused;
    return must_open(path, RTLD_NOW);
}

/* Threads differ in their flags, so that some loads are recorded after others no longer are. */
static void *cycle(void *flags)
{
    for (int i = 0; i < CYCLES; i++)
        dlclose(must_open(path, (int)(long)flags));
    return NULL;
}

static void open_after_cycles(void)
{
    cycle((void *)RTLD_NOW);
    must_open(path, RTLD_NOW);
    must_open(strrchr(path, '/') + 1, RTLD_NOW);
}

static void cycle_in_threads(void)
{
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++) {
        long flags = (i & 1 ? RTLD_NOW : RTLD_LAZY) | (i & 2 ? RTLD_GLOBAL : 0);
        pthread_create(&threads[i], NULL, cycle, (void *)flags);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *open_in_thread(void)
{
    pthread_t thread;
    void *handle = NULL;
    pthread_create(&thread, NULL, open_only, NULL);
    pthread_join(thread, &handle);
    return handle;
}

static void open_in_child_after_parent_closes(void)
{
    int ends[2];
    char byte = 0;
    void *handle = open_only(NULL);
    if (pipe(ends) != 0)
        exit(2);
    if (fork() == 0) {
        close(ends[1]);
        if (read(ends[0], &byte, 1) == 0)
            open_only(NULL);
        exit(0);
    }
    dlclose(handle);
    dlopen(NULL, RTLD_NOW);
    close(ends[1]);
    wait(NULL);
}

/* The shim does not see the plug-in's dlopen, only the error that it leaves. */
static void open_before_unseen_errors(const char *plugin)
{
    void (*fail)(void) = dlsym(must_open(plugin, RTLD_NOW | RTLD_DEEPBIND), "fail_to_load");
    for (int i = 0; i < 2; i++) {
        open_only(NULL);
        fail();
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    path = argv[2];
    if (!strcmp(argv[1], "after_cycles"))
        open_after_cycles();
    else if (!strcmp(argv[1], "threads"))
        cycle_in_threads();
    else if (!strcmp(argv[1], "thread_exits"))
        open_in_thread();
    else if (!strcmp(argv[1], "another_thread_closes"))
        dlclose(open_in_thread());
    else if (!strcmp(argv[1], "fork"))
        open_in_child_after_parent_closes();
    else if (!strcmp(argv[1], "unseen_error"))
        open_before_unseen_errors(argv[3]);
    else
        return 2;
    return 0;
}
