/* Each thread is walked by a short-lived process of its own. The kernel lets go of a thread that
 * was seized when its tracer ends, so the job resumes however we fail, crash or are killed. */
#include "unwind/threads.h"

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
#include "base/demangle.h"
#include "base/table.h"
#include "elf/elf_file.h"
#include "os/fs.h"
#include "this_cpu.h"
#include "unwind/frame_index.h"

enum { MAX_FRAMES = 64, MAX_SEGMENTS = 64, TIMEOUT_MICROSECONDS = 500 * 1000 };

struct place_in_file {
    const struct mapping *mapping; /* NULL for an address in none */
    uint64_t offset;               /* as the file was linked */
};

/* Shared with the walker, which is a fork, so its pointers are ours too. */
struct walk {
    int error;
    bool has_stopped;
    size_t count;
    struct place_in_file places[MAX_FRAMES];
};

/* libunwind-ptrace has the accessors' one argument for itself. */
static const struct running *walked;
static int walked_memory;

/* All that /proc tells of the registers of a thread that waits in a system call. */
static struct waiting {
    long call; /* -1 if it is in none */
    uint64_t stack_pointer, program_counter;
} waiting;

static bool read_remote(uint64_t address, void *bytes, size_t size)
{
    return pread(walked_memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static int read_word(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int is_write,
                     void *context)
{
    (void)space, (void)context;
    return !is_write && read_remote(address, value, sizeof *value) ? 0 : -UNW_EINVAL;
}

static int read_waiting_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                                 int is_write, void *context)
{
    (void)space, (void)context;
    if (is_write || (number != DWARF_STACK_POINTER && number != DWARF_PROGRAM_COUNTER))
        return -UNW_EBADREG;
    *value = number == DWARF_STACK_POINTER ? waiting.stack_pointer : waiting.program_counter;
    return 0;
}

static struct waiting waiting_of(const char *dir)
{
    struct list words = split(first_line_of(path_join(dir, "syscall")), " ");
    if (words.count < 3)
        return (struct waiting){.call = -1};
    return (struct waiting){leading_number(words.items[0]),
                            strtoull(words.items[words.count - 2], NULL, 16),
                            strtoull(list_last(&words), NULL, 16)};
}

/* The kernel resumes these unnoticed. A stop makes a write return short, or an epoll_wait fail. */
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
    uint64_t bias, frame_index;
};

/* From the process's own memory, since its file may be in a container, or replaced. */
static struct image image_at(uint64_t address)
{
    const struct mapping *first = NULL;
    struct image image = {0};
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    EACH (const struct mapping, mapping, walked->mappings) {
        if (mapping->start > address)
            break;
        first = !mapping->offset && *mapping->path ? mapping : first;
        image.mapping = address < mapping->end ? mapping : NULL;
    }
    if (!first || !image.mapping || !equal(first->path, image.mapping->path) ||
        !read_remote(first->start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return (struct image){0};
    for (size_t i = 0; i < header.e_phnum && i < MAX_SEGMENTS; i++) {
        if (!read_remote(first->start + header.e_phoff + i * sizeof segment, &segment,
                         sizeof segment))
            break;
        if (segment.p_type == PT_LOAD && !segment.p_offset)
            image.bias = first->start - segment.p_vaddr;
        if (segment.p_type == PT_GNU_EH_FRAME)
            image.frame_index = segment.p_vaddr;
    }
    return image;
}

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *procedure,
                          int needs_rules, void *context)
{
    struct image image = image_at(address);
    return image.frame_index ? search_frame_index(space, image.bias + image.frame_index, address,
                                                  procedure, needs_rules, context)
                             : -UNW_ENOINFO;
}

static void unwind(pid_t thread, struct walk *walk)
{
    unw_accessors_t accessors = remote_accessors();
    accessors.find_proc_info = find_procedure;
    accessors.access_mem = read_word;
    accessors.access_reg = walk->has_stopped ? _UPT_access_reg : read_waiting_register;
    unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
    void *context = _UPT_create(thread);
    unw_cursor_t cursor;
    unw_proc_info_t procedure;
    unw_word_t address = 0;
    if (!space || !context || unw_init_remote(&cursor, space, context) != 0)
        return;
    while (walk->count < MAX_FRAMES && unw_get_reg(&cursor, UNW_REG_IP, &address) == 0 && address) {
        /* A return address may be just past its function; the first address is not one. */
        uint64_t inside = address - (walk->count > 0);
        struct image image = image_at(inside);
        walk->places[walk->count++] = (struct place_in_file){image.mapping, address - image.bias};
        /* Without rules libunwind would guess, and a wrong frame is worse than none. */
        if (find_procedure(space, inside, &procedure, false, context) != 0 ||
            unw_step(&cursor) <= 0)
            break;
    }
}

static _Noreturn void be_the_walker(pid_t thread, struct walk *walk)
{
    sigset_t all_but_the_alarm;
    siginfo_t news = {0};
    /* Ctrl-Z must not stop us while the thread is held. */
    sigfillset(&all_but_the_alarm);
    sigdelset(&all_but_the_alarm, SIGALRM);
    sigprocmask(SIG_SETMASK, &all_but_the_alarm, NULL);
    signal(SIGALRM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = TIMEOUT_MICROSECONDS}, NULL);
    walked_memory = open(format("/proc/%d/mem", thread), O_RDONLY | O_CLOEXEC);
    if (walked_memory < 0) {
        walk->error = errno == EACCES ? EPERM : errno == ENOENT ? ESRCH : errno;
        _exit(0);
    }
    waiting = waiting_of(format("/proc/%d", thread));
    char state = read_process_status(thread).state;
    if (waiting.program_counter && state != 'T' &&
        (state == 'D' || !survives_a_stop(waiting.call))) {
        unwind(thread, walk);
        _exit(0);
    }
    /* WNOWAIT leaves a signal that it stopped for in place, to be delivered as we let go. */
    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0 ||
        ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) != 0 ||
        waitid(P_PID, (id_t)thread, &news, WSTOPPED | WEXITED | __WALL | WNOWAIT) != 0) {
        walk->error = errno;
        _exit(0);
    }
    walk->has_stopped = true;
    if (news.si_code == CLD_TRAPPED)
        unwind(thread, walk);
    _exit(0);
}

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

static struct stopped_thread *walk_thread(const struct running *process, pid_t id,
                                          struct walk *walk)
{
    const char *dir = format("/proc/%ld/task/%d", process->pid, id);
    const char *wait_channel = first_line_of(path_join(dir, "wchan"));
    char state = read_process_status(id).state;
    struct stopped_thread *thread =
        NEW(struct stopped_thread, .record = {.pid = process->pid,
                                              .thread = id,
                                              .name = first_line_of(path_join(dir, "comm")),
                                              .state = describe_state(state)});
    *walk = (struct walk){0};
    walked = process;
    pid_t walker = fork();
    if (walker == 0)
        be_the_walker(id, walk);
    if (walker < 0)
        walk->error = errno;
    else
        waitpid(walker, NULL, 0);
    for (size_t i = 0; i < walk->count; i++)
        list_add(&thread->returns, arena_copy(&walk->places[i], sizeof *walk->places));
    if (walk->error)
        thread->record.problem = strerror(walk->error);
    else if (!walk->has_stopped && !walk->count)
        thread->record.problem =
            format("it would not stop%s", leading_number(wait_channel) < 0 && wait_channel
                                              ? format(", in the kernel's %s", wait_channel)
                                              : "");
    return state && state != 'Z' && walk->error != ESRCH ? thread : NULL;
}

struct list walk_threads(const struct running *process, const char **refusal)
{
    struct list names = names_in(format("/proc/%ld/task", process->pid));
    struct list threads = {0};
    struct walk *walk =
        mmap(NULL, sizeof *walk, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (walk == MAP_FAILED) {
        *refusal = strerror(errno);
        return threads;
    }
    signal(SIGCHLD, SIG_DFL);
    EACH (const char, name, names) {
        const struct stopped_thread *thread = walk_thread(process, leading_number(name), walk);
        if (thread && walk->error == EPERM) {
            *refusal = why_refused(process->pid);
            break;
        }
        list_add(&threads, thread);
    }
    munmap(walk, sizeof *walk);
    return threads;
}

static const char *describe_place_in_file(struct table *known, struct list *opened,
                                          const struct place_in_file *place)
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
        EACH (const struct place_in_file, place, thread->returns)
            list_add(&thread->record.frames, describe_place_in_file(&known, &opened, place));
        list_add(&records, &thread->record);
    }
    EACH (struct elf_file, elf, opened)
        elf_file_close(elf);
    return records;
}
