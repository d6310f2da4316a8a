/* Usage: writes write|fprintf DESCRIPTOR COUNT. Writes that many lines, each with one system call.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static const char line[] = "step 123456 of the training run: loss 0.2500\n";
    if (argc != 4)
        return 2;
    int descriptor = (int)strtol(argv[2], NULL, 10);
    long count = strtol(argv[3], NULL, 10);
    if (!strcmp(argv[1], "write")) {
        for (long i = 0; i < count; i++)
            if (write(descriptor, line, sizeof line - 1) < 0)
                return 1;
        return 0;
    }
    FILE *stream = descriptor == STDERR_FILENO ? stderr : stdout;
    setvbuf(stream, NULL, _IONBF, 0);
    for (long i = 0; i < count; i++)
        if (fprintf(stream, "step %ld of the training run: loss %s\n", i, "0.2500") < 0)
            return 1;
    return 0;
}
