/* A short-lived child process, the walker, does the ptrace calls. The kernel detaches a seized
 * thread when its tracer exits, so the thread resumes even if we crash or are killed. */
#include "unwind/thread_stack.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <libunwind-ptrace.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"
#include "os/proc.h"
#include "this_cpu.h"
#include "unwind/accessors.h"

enum { MAX_SEGMENTS = 64, CPU_LIMIT_MICROSECONDS = 500 * 1000, TIMEOUT_SECONDS = 3 };

/* What /proc/TID/syscall shows of a blocked thread. */
struct syscall_state {
    long number; /* -1 if it is not in a system call */
    uint64_t stack_pointer, program_counter;
};

struct walker {
    const struct running_process *process;
    int memory; /* /proc/TID/mem */
    struct syscall_state syscall;
    void *ptrace_context; /* libunwind-ptrace's; NULL unless the thread is stopped */
    /* In memory shared with the parent. The walker is a fork, so its pointers are valid there. */
    struct thread_stack *stack;
};

static bool read_remote(const struct walker *walker, uint64_t address, void *bytes, size_t size)
{
    return pread(walker->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool read_word(void *walker, uint64_t address, uint64_t *value)
{
    return read_remote(walker, address, value, sizeof *value);
}

static bool read_register(void *context, int number, uint64_t *value)
{
    const struct walker *walker = context;
    if (walker->ptrace_context)
        return _UPT_access_reg(NULL, number, value, false, walker->ptrace_context) == 0;
    if (number != DWARF_STACK_POINTER && number != DWARF_PROGRAM_COUNTER)
        return false;
    *value = number == DWARF_STACK_POINTER ? walker->syscall.stack_pointer
                                           : walker->syscall.program_counter;
    return true;
}

static struct syscall_state read_syscall_state(pid_t thread)
{
    LIST(const char) words = split(first_line_of(format("/proc/%d/syscall", thread)), " ");
    if (words.count < 3)
        return (struct syscall_state){.number = -1};
    return (struct syscall_state){leading_number(words.items[0]),
                                  strtoull(words.items[words.count - 2], NULL, 16),
                                  strtoull(list_last(&words), NULL, 16)};
}

/* The kernel restarts these calls after a stop, and the program does not notice. Others are
 * affected: a write may return a short count, and epoll_wait fails. */
static bool survives_a_stop(long call)
{
    static const long calls[] = {
#ifdef SYS_poll
        SYS_poll,  SYS_select,    SYS_pause,
#endif
        SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll,           SYS_pselect6,
        SYS_wait4, SYS_waitid,    SYS_rt_sigsuspend,   SYS_restart_syscall, SYS_sched_yield};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i] == call)
            return true;
    return call < 0;
}

struct image {
    const struct mapping *mapping;
    uint64_t bias, eh_frame_hdr;
};

/* Finds the ELF object at an address. Its headers are read from the process's memory, since the
 * file may be in a container or may have been replaced. */
static struct image image_at(const struct walker *walker, uint64_t address)
{
    const struct mapping *first = NULL;
    struct image image = {0};
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    EACH (const struct mapping, mapping, walker->process->mappings) {
        if (mapping->start > address)
            break;
        first = !mapping->offset && *mapping->path ? mapping : first;
        image.mapping = address < mapping->end ? mapping : NULL;
    }
    if (!first || !image.mapping || !equal(first->path, image.mapping->path) ||
        !read_remote(walker, first->start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return (struct image){0};
    for (size_t i = 0; i < header.e_phnum && i < MAX_SEGMENTS; i++) {
        if (!read_remote(walker, first->start + header.e_phoff + i * sizeof segment, &segment,
                         sizeof segment))
            break;
        if (segment.p_type == PT_LOAD && !segment.p_offset)
            image.bias = first->start - segment.p_vaddr;
        if (segment.p_type == PT_GNU_EH_FRAME)
            image.eh_frame_hdr = segment.p_vaddr;
    }
    return image;
}

static uint64_t find_eh_frame_hdr(void *walker, uint64_t address)
{
    struct image image = image_at(walker, address);
    return image.eh_frame_hdr ? image.bias + image.eh_frame_hdr : 0;
}

static void add_frame(void *context, uint64_t address, uint64_t inside_function)
{
    const struct walker *walker = context;
    struct image image = image_at(walker, inside_function);
    struct thread_stack *stack = walker->stack;
    stack->frames[stack->count] = (struct frame_address){image.mapping, address - image.bias};
    stack->count++;
}

/* The short limit counts CPU time, so that a busy machine does not cost the stack. Only the two
 * timers' signals get through: Ctrl-Z must not stop the walker while it holds the thread. */
static void limit_walker_lifetime(void)
{
    sigset_t all_but_timers;
    sigfillset(&all_but_timers);
    sigdelset(&all_but_timers, SIGALRM);
    sigdelset(&all_but_timers, SIGPROF);
    sigprocmask(SIG_SETMASK, &all_but_timers, NULL);
    signal(SIGALRM, SIG_DFL);
    signal(SIGPROF, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = CPU_LIMIT_MICROSECONDS}, NULL);
    alarm(TIMEOUT_SECONDS);
}

/* Returns 0, or an errno value. */
static int run_walker(struct walker *walker, pid_t thread)
{
    struct unwind_target target = {read_word, read_register, find_eh_frame_hdr,
                                   add_frame, walker,        .pc_is_return_address = false};
    walker->memory = open(format("/proc/%d/mem", thread), O_RDONLY | O_CLOEXEC);
    if (walker->memory < 0)
        return errno == EACCES ? EPERM : errno == ENOENT ? ESRCH : errno;
    walker->syscall = read_syscall_state(thread);
    char state = read_process_status(thread).state;
    /* A thread that cannot or must not be stopped is walked from the two registers in /proc. */
    if (walker->syscall.program_counter && state != 'T' &&
        (state == 'D' || !survives_a_stop(walker->syscall.number))) {
        walk_stack(&target);
        return 0;
    }
    /* If the thread stopped for a signal, WNOWAIT leaves it to be delivered when we detach. */
    siginfo_t info = {0};
    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0 ||
        ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) != 0 ||
        waitid(P_PID, (id_t)thread, &info, WSTOPPED | WEXITED | __WALL | WNOWAIT) != 0)
        return errno;
    walker->stack->was_stopped = true;
    if (info.si_code == CLD_TRAPPED && (walker->ptrace_context = _UPT_create(thread)))
        walk_stack(&target);
    return 0;
}

struct thread_stack read_thread_stack(const struct running_process *process, pid_t thread)
{
    struct thread_stack *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return (struct thread_stack){.error = errno};
    signal(SIGCHLD, SIG_DFL);
    pid_t walker = fork();
    if (walker == 0) {
        limit_walker_lifetime();
        shared->error = run_walker(&(struct walker){.process = process, .stack = shared}, thread);
        _exit(0);
    }
    if (walker < 0)
        shared->error = errno;
    else
        waitpid(walker, NULL, 0);
    struct thread_stack stack = *shared;
    munmap(shared, sizeof *shared);
    return stack;
}
