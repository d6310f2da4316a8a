/* system and popen start a shell inside glibc, past the hooks on exec and wait. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "events.h"
#include "exec/exec_hooks.h"
#include "exec/wait_hooks.h"
#include "rt/next_symbol.h"

#define SHELL "/bin/sh"

enum { LONGEST_ARGUMENT = 128 * 1024 }; /* the kernel's limit */

struct command {
    const char *text;
    char *memory;
    size_t size;
};

static void add_quoted(struct buffer *out, const char *word)
{
    buffer_add(out, " '");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add(out, "'\\'");
        buffer_add_byte(out, *word);
    }
    buffer_add_byte(out, '\'');
}

/* Other threads read `environ`, so it cannot be swapped for the call. Instead the shell is told to
 * lend the shim to a second one, which takes its place and runs the command. */
static struct command through_second_shell(const char *text, const struct handover *handover)
{
    size_t size = handover->size + LONGEST_ARGUMENT;
    struct command command = {text, map_memory(size), size};
    if (!command.memory)
        return command;
    struct buffer out = {command.memory + handover->size, LONGEST_ARGUMENT, 0, false};
    buffer_add(&out, "export");
    for (char *const *entry = handover_environment(handover, command.memory); *entry; entry++)
        if (entry_value(*entry, "LD_PRELOAD") || entry_value(*entry, LENT_FOLDER_VARIABLE))
            add_quoted(&out, *entry);
    buffer_add(&out, "; exec " SHELL " -c");
    add_quoted(&out, text);
    buffer_add(&out, " sh");
    if (!out.overflowed)
        command.text = out.bytes;
    return command;
}

static struct command prepare(const char *text)
{
    struct command command = {.text = text};
    if (!text)
        return command;
    struct handover handover = handover_plan(SHELL, NULL, environ);
    if (handover.kind == HANDOVER_WITHDRAW && handover.target.program)
        handover_withdraw_from_environ();
    /* With the shim preloaded, only a folder is lacking, and the shell finds the default one. */
    bool has_shim = handover_has_shim(environ);
    /* glibcs differ on whether such a command is an option of the shell's. */
    bool looks_like_option = *text == '-' || *text == '+';
    if (handover.kind == HANDOVER_LEND && !has_shim && !looks_like_option)
        command = through_second_shell(text, &handover);
    if (command.text == text)
        handover.kind = HANDOVER_AS_GIVEN;
    execs_record(&handover, 0, 0);
    return command;
}

static void release(const struct command *command)
{
    if (command->memory)
        SYS(munmap, command->memory, command->size);
}

/* A shell that exits says so itself. */
static int record_if_killed(int wait_status)
{
    if (wait_status != -1 && WIFSIGNALED(wait_status))
        endings_record_child(0, wait_status);
    return wait_status;
}

EXPORTED int system(const char *text)
{
    struct command command = prepare(text);
    int result = NEXT(system)(command.text);
    release(&command);
    return text ? record_if_killed(result) : result;
}

EXPORTED FILE *popen(const char *text, const char *mode)
{
    struct command command = prepare(text);
    FILE *pipe = NEXT(popen)(command.text, mode);
    release(&command);
    return pipe;
}

EXPORTED int pclose(FILE *pipe)
{
    return record_if_killed(NEXT(pclose)(pipe));
}
