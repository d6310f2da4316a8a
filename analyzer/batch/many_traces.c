#include "batch/many_traces.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/messages.h"
#include "base/system.h"
#include "base/text.h"
#include "batch/ranks.h"
#include "batch/triage.h"
#include "events/raw_events.h"
#include "findings/report.h"
#include "rules/diagnose.h"
#include "store/trace_input.h"

enum { MAX_WORKERS = 8, TRACES_FOR_A_WORKER = 16, BAR_WIDTH = 30 };
enum { QUIET_MILLISECONDS = 300 };

struct progress {
    atomic_size_t taken, done;
};

static void write_member(FILE *out, size_t index, const struct member *member)
{
    raw_begin(out, "member");
    raw_number(out, "key", (int64_t)index);
    raw_number(out, "rank", member->rank);
    raw_number(out, "ranks", member->ranks);
    raw_text(out, "host", member->host);
    raw_number(out, "pid", member->pid);
    raw_number(out, "started", member->started);
    raw_text(out, "text", member->profile);
    raw_end(out);
}

static void write_ticket(FILE *out, size_t index, struct trace_summary ticket)
{
    raw_begin(out, "ticket");
    raw_number(out, "key", (int64_t)index);
    raw_text(out, "text", ticket.text);
    raw_text(out, "error", ticket.error);
    raw_text(out, "name", ticket.sender);
    raw_end(out);
}

/* `preopened` is the trace if the parent has read it already, or else NULL. */
static void summarize(FILE *out, size_t index, const char *path,
                      const struct opened_trace *preopened)
{
    struct opened_trace opened = preopened ? *preopened : try_open_trace(path);
    if (!opened.model) {
        write_ticket(out, index, (struct trace_summary){.error = opened.error});
        return;
    }
    const struct report *report = diagnose(opened.model);
    struct list members = members_of(report);
    EACH (const struct member, member, members)
        write_member(out, index, member);
    write_ticket(out, index,
                 (struct trace_summary){.text = grouping_key_of(report),
                                        .sender = sender_of(opened.model->trace)});
}

static _Noreturn void work(struct list paths, const struct table *held, struct progress *progress,
                           FILE *out)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (size_t index; (index = progress->taken++) < paths.count; progress->done++) {
        const void *mark = arena_mark();
        summarize(out, index, paths.items[index], table_get(held, paths.items[index]));
        fflush(out);
        arena_release(mark);
    }
    _exit(0);
}

/* Only once it is taking a while. */
static void wait_showing_progress(const struct progress *progress, size_t count)
{
    int64_t began = milliseconds_now();
    bool has_shown = false;
    bool may_show = shows_progress();
    while (waitpid(-1, NULL, may_show ? WNOHANG : 0) >= 0) {
        if (!may_show)
            continue;
        nanosleep(&(struct timespec){.tv_nsec = 20L * 1000 * 1000}, NULL);
        if (milliseconds_now() - began < QUIET_MILLISECONDS)
            continue;
        size_t done = progress->done;
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', done * BAR_WIDTH / count);
        fprintf(stderr, "\r[%-*s] %zu of %zu traces", BAR_WIDTH, bar, done, count);
        has_shown = true;
    }
    if (has_shown)
        fputs("\r\033[K", stderr);
}

static const char *kept_once(struct table *texts, const char *text)
{
    if (text && !table_get(texts, text)) {
        const char *copy = format("%s", text);
        table_set(texts, copy, copy);
    }
    return text ? table_get(texts, text) : NULL;
}

struct gathered {
    struct many_traces *traces;
    struct table texts, seen;
};

static void take_member(struct gathered *gathered, const struct event *member, const char *path)
{
    const char *profile = kept_once(&gathered->texts, member->text);
    const char *key = format(
        "%s %ld %ld %ld %ld %p", or_else(member->host, ""), member->pid, member->started,
        member->rank, member->ranks || member->started ? member->ranks : member->key, profile);
    /* A rank that shares its -o with others writes its trace twice. Two traces of one process that
     * have different outcomes both count, or else the files' names would decide the verdict. */
    if (table_get(&gathered->seen, key))
        return;
    table_set(&gathered->seen, key, key);
    list_add(&gathered->traces->members,
             NEW(struct member, .rank = member->rank, .ranks = member->ranks,
                 .host = kept_once(&gathered->texts, member->host), .pid = member->pid,
                 .started = member->started, .trace = path, .profile = profile));
}

static void take_summaries(struct gathered *gathered, FILE *in)
{
    size_t size = (size_t)lseek(fileno(in), 0, SEEK_END);
    /* One more byte, for the NUL that must follow the records. */
    char *bytes = ftruncate(fileno(in), (off_t)size + 1) == 0
                      ? mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE, fileno(in), 0)
                      : MAP_FAILED;
    struct bytes rest = {bytes, bytes == MAP_FAILED ? 0 : size};
    for (struct bytes record; (record = raw_next_record(&rest)).start;) {
        struct event summary = raw_to_event(record);
        struct trace_summary *ticket = list_at(&gathered->traces->tickets, (size_t)summary.key);
        if (!ticket)
            continue;
        if (equal(summary.type_name, "member")) {
            take_member(gathered, &summary, ticket->trace);
        } else {
            ticket->text = kept_once(&gathered->texts, summary.text);
            ticket->error = kept_once(&gathered->texts, summary.error);
            ticket->sender = kept_once(&gathered->texts, summary.name);
        }
    }
    if (bytes != MAP_FAILED)
        munmap(bytes, size + 1);
    fclose(in);
}

static void run_workers(struct gathered *gathered, struct list paths, struct progress *progress)
{
    struct list outputs = {0};
    fflush(NULL);
    for (long i = 0; i < MAX_WORKERS && i < sysconf(_SC_NPROCESSORS_ONLN) &&
                     (size_t)i * TRACES_FOR_A_WORKER < paths.count;
         i++) {
        int memory = (int)syscall(SYS_memfd_create, "summaries", MFD_CLOEXEC);
        FILE *out = memory < 0 ? tmpfile() : fdopen(memory, "w+");
        list_add(&outputs, out);
        if (out && fork() == 0)
            work(paths, &gathered->traces->opened, progress, out);
    }
    wait_showing_progress(progress, paths.count);
    EACH (FILE, in, outputs)
        take_summaries(gathered, in);
}

struct opened_trace open_among(struct many_traces *traces, const char *path)
{
    if (!table_get(&traces->opened, path)) {
        struct opened_trace opened = try_open_trace(path);
        table_set(&traces->opened, path, arena_copy(&opened, sizeof opened));
    }
    return *(const struct opened_trace *)table_get(&traces->opened, path);
}

struct many_traces read_many_traces(struct list paths)
{
    struct many_traces traces = {0};
    struct gathered gathered = {.traces = &traces};
    struct stat status;
    EACH (const char, path, paths) {
        list_add(&traces.tickets, NEW(struct trace_summary, .trace = path));
        /* A pipe can be read only once. */
        if (equal(path, "-") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
            open_among(&traces, path);
    }
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    signal(SIGCHLD, SIG_DFL);
    /* A worker that dies over one trace, for want of memory say, takes no other with it. */
    for (size_t before = SIZE_MAX;
         progress != MAP_FAILED && progress->taken < paths.count && progress->taken != before;) {
        before = progress->taken;
        run_workers(&gathered, paths, progress);
    }
    EACH (struct trace_summary, ticket, traces.tickets)
        if (!ticket->text && !ticket->error)
            ticket->error = format("cannot read %s: the process for it died or did not start, "
                                   "perhaps for want of memory",
                                   ticket->trace);
    return traces;
}
