#include "base/system.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t microseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

const char *host_name(void)
{
    struct utsname machine;
    uname(&machine);
    return format("%s", machine.nodename);
}

LIST(const char) own_variables(void)
{
    LIST(const char) entries = {0};
    for (char **entry = environ; *entry; entry++)
        list_add(&entries, *entry);
    return entries;
}

const char *write_and_close(int descriptor, struct bytes content)
{
    const char *error = NULL;
    for (size_t done = 0; done < content.size && !error;) {
        ssize_t written = write(descriptor, content.start + done, content.size - done);
        if (written < 0)
            error = strerror(errno);
        else
            done += (size_t)written;
    }
    return close(descriptor) != 0 && !error ? strerror(errno) : error;
}

void close_descriptors(int first, int kept, int also_kept)
{
    DIR *entries = opendir("/proc/self/fd");
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        int descriptor = leading_number(entry->d_name);
        if (descriptor >= first && descriptor != kept && descriptor != also_kept &&
            descriptor != dirfd(entries))
            close(descriptor);
    }
    closedir(entries);
}

bool signal_is_crash(int64_t signal)
{
    return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
           signal == SIGFPE || signal == SIGTRAP;
}
