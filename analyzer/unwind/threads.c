#include "unwind/threads.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/demangle.h"
#include "base/table.h"
#include "base/text.h"
#include "elf/elf_file.h"
#include "os/fs.h"
#include "os/proc.h"
#include "unwind/thread_stack.h"

static const char *explain_ptrace_denial(int64_t pid)
{
    int scope = leading_number(read_file("/proc/sys/kernel/yama/ptrace_scope", NULL));
    if (!contains(read_file(format("/proc/%ld/status", pid), NULL), "TracerPid:\t0\n"))
        return "a debugger or another tracer is already attached";
    if (scope == 3)
        return "kernel.yama.ptrace_scope is 3, which forbids ptrace until a reboot";
    if (scope > 0 && geteuid())
        return format("kernel.yama.ptrace_scope is %d; run cudawhy with sudo", scope);
    return "ptrace is not permitted; it needs root with CAP_SYS_PTRACE, which a container gets "
           "from `--cap-add SYS_PTRACE`";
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

static struct walked_thread *walk_thread(const struct running_process *process, pid_t id,
                                         int *error)
{
    const char *dir = format("/proc/%ld/task/%d", process->pid, id);
    const char *wait_channel = first_line_of(path_join(dir, "wchan"));
    char state = read_process_status(id).state;
    struct walked_thread *thread =
        NEW(struct walked_thread, .record = {.pid = process->pid,
                                             .thread = id,
                                             .name = first_line_of(path_join(dir, "comm")),
                                             .state = describe_state(state)});
    struct thread_stack stack = read_thread_stack(process, id);
    *error = stack.error;
    for (size_t i = 0; i < stack.count; i++)
        list_add(&thread->addresses, arena_copy(&stack.frames[i], sizeof *stack.frames));
    if (stack.error)
        thread->record.problem = strerror(stack.error);
    else if (!stack.was_stopped && !stack.count)
        thread->record.problem =
            format("it did not stop%s", leading_number(wait_channel) < 0 && wait_channel
                                            ? format(", in the kernel's %s", wait_channel)
                                            : "");
    return state && state != 'Z' && stack.error != ESRCH ? thread : NULL;
}

LIST(struct walked_thread) walk_threads(const struct running_process *process,
                                        const char **error_message)
{
    LIST(const char) names = names_in(format("/proc/%ld/task", process->pid));
    LIST(struct walked_thread) threads = {0};
    EACH (const char, name, names) {
        int error = 0;
        const struct walked_thread *thread = walk_thread(process, leading_number(name), &error);
        if (thread && error == EPERM) {
            *error_message = explain_ptrace_denial(process->pid);
            break;
        }
        list_add(&threads, thread);
    }
    return threads;
}

struct symbolizer {
    TABLE(const char) descriptions; /* by path and offset */
    TABLE(struct elf_file) files_by_path;
    LIST(struct elf_file) opened;
};

static const char *describe_frame(struct symbolizer *symbolizer, const struct frame_address *frame)
{
    const struct mapping *mapping = frame->mapping;
    if (!mapping)
        return "code outside any file";
    const char *key = format("%s %lx", mapping->path, frame->offset);
    if (table_get(&symbolizer->descriptions, key))
        return table_get(&symbolizer->descriptions, key);
    struct elf_file *elf = table_get(&symbolizer->files_by_path, mapping->path);
    if (!elf && *mapping->path == '/' && !mapping->is_deleted) {
        struct elf_file fresh = elf_file_open(&(struct file){.path = mapping->path});
        table_set(&symbolizer->files_by_path, mapping->path,
                  elf = arena_copy(&fresh, sizeof fresh));
        list_add(&symbolizer->opened, elf);
    }
    const char *function =
        elf && !mapping->is_deleted ? elf_file_function_at(elf, frame->offset - 1) : NULL;
    table_set(&symbolizer->descriptions, key,
              format("%s%s+0x%lx", function ? format("%s  ", demangled(function)) : "",
                     path_basename(mapping->path), frame->offset));
    return table_get(&symbolizer->descriptions, key);
}

LIST(struct thread) name_threads(LIST(struct walked_thread) walked_threads)
{
    struct symbolizer symbolizer = {0};
    LIST(struct thread) records = {0};
    EACH (struct walked_thread, thread, walked_threads) {
        EACH (const struct frame_address, frame, thread->addresses)
            list_add(&thread->record.frames, describe_frame(&symbolizer, frame));
        list_add(&records, &thread->record);
    }
    EACH (struct elf_file, elf, symbolizer.opened)
        elf_file_close(elf);
    return records;
}
