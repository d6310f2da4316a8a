#include "unwind/threads.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/demangle.h"
#include "base/table.h"
#include "elf/elf_file.h"
#include "os/fs.h"
#include "unwind/thread_stack.h"

static const char *why_refused(int64_t pid)
{
    int scope = leading_number(read_file("/proc/sys/kernel/yama/ptrace_scope", NULL));
    if (!contains(read_file(format("/proc/%ld/status", pid), NULL), "TracerPid:\t0\n"))
        return "a debugger or another tracer has it already";
    if (scope == 3)
        return "kernel.yama.ptrace_scope is 3, which forbids ptrace until a reboot";
    if (scope > 0 && geteuid())
        return format("kernel.yama.ptrace_scope is %d; run cudawhy with sudo", scope);
    return "ptrace is refused; that takes root with CAP_SYS_PTRACE, which a container gets from "
           "`--cap-add SYS_PTRACE`";
}

static const char *describe_state(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'S':
        return "sleeping";
    case 'D':
        return "waiting in the kernel";
    case 'T':
    case 't':
        return "stopped";
    default:
        return "ending";
    }
}

static struct stopped_thread *walk_thread(const struct running *process, pid_t id, int *error)
{
    const char *dir = format("/proc/%ld/task/%d", process->pid, id);
    const char *wait_channel = first_line_of(path_join(dir, "wchan"));
    char state = read_process_status(id).state;
    struct stopped_thread *thread =
        NEW(struct stopped_thread, .record = {.pid = process->pid,
                                              .thread = id,
                                              .name = first_line_of(path_join(dir, "comm")),
                                              .state = describe_state(state)});
    struct thread_stack stack = read_thread_stack(process, id);
    *error = stack.error;
    for (size_t i = 0; i < stack.count; i++)
        list_add(&thread->returns, arena_copy(&stack.frames[i], sizeof *stack.frames));
    if (stack.error)
        thread->record.problem = strerror(stack.error);
    else if (!stack.was_stopped && !stack.count)
        thread->record.problem =
            format("it would not stop%s", leading_number(wait_channel) < 0 && wait_channel
                                              ? format(", in the kernel's %s", wait_channel)
                                              : "");
    return state && state != 'Z' && stack.error != ESRCH ? thread : NULL;
}

struct list walk_threads(const struct running *process, const char **refusal)
{
    struct list names = names_in(format("/proc/%ld/task", process->pid));
    struct list threads = {0};
    EACH (const char, name, names) {
        int error = 0;
        const struct stopped_thread *thread = walk_thread(process, leading_number(name), &error);
        if (thread && error == EPERM) {
            *refusal = why_refused(process->pid);
            break;
        }
        list_add(&threads, thread);
    }
    return threads;
}

static const char *describe_frame(struct table *known, struct list *opened,
                                  const struct frame_address *place)
{
    const struct mapping *mapping = place->mapping;
    if (!mapping)
        return "code in no file";
    const char *key = format("%s %lx", mapping->path, place->offset);
    if (table_get(known, key))
        return table_get(known, key);
    struct elf_file *elf = table_get(known, mapping->path);
    if (!elf && *mapping->path == '/' && !mapping->is_deleted) {
        struct elf_file fresh = elf_file_open(&(struct file){.path = mapping->path});
        table_set(known, mapping->path, elf = arena_copy(&fresh, sizeof fresh));
        list_add(opened, elf);
    }
    const char *function =
        elf && !mapping->is_deleted ? elf_file_function_at(elf, place->offset - 1) : NULL;
    table_set(known, key,
              format("%s%s+0x%lx", function ? format("%s  ", demangled(function)) : "",
                     path_basename(mapping->path), place->offset));
    return table_get(known, key);
}

struct list name_threads(struct list stopped_threads)
{
    struct table known = {0};
    struct list opened = {0};
    struct list records = {0};
    EACH (struct stopped_thread, thread, stopped_threads) {
        EACH (const struct frame_address, place, thread->returns)
            list_add(&thread->record.frames, describe_frame(&known, &opened, place));
        list_add(&records, &thread->record);
    }
    EACH (struct elf_file, elf, opened)
        elf_file_close(elf);
    return records;
}
