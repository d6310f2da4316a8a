#include "output/final_error.h"

#include "output/chains.h"
#include "output/line_kinds.h"
#include "output/message_end.h"
#include "output/prefixes.h"
#include "output/pytest_report.h"

/* More output than this after an exception shows that the program went on. */
enum { MAX_LINES_AFTER_LOGGED = 5, MAX_LINES_AFTER_UNCAUGHT = 15 };
enum { MAX_LAST_LINES = 3 };

static int compare_ends(const void *a, const void *b)
{
    size_t first = ((const struct chain *)a)->last_line;
    size_t second = ((const struct chain *)b)->last_line;
    return (first > second) - (first < second);
}

static void find_chains(struct transcript *transcript)
{
    /* pytest's "E   " must not be taken for a logger's prefix, so its report is read first. */
    transcript->chains = read_pytest_failures(transcript->lines, transcript->is_cut);
    if (transcript->chains.count)
        return;
    LIST(LIST(struct line)) writers = remove_prefixes(transcript->lines);
    EACH (LIST(struct line), writer, writers)
        list_add_all(&transcript->chains, read_chains(*writer, transcript->is_cut));
    list_sort(&transcript->chains, compare_ends);
    for (size_t i = 0; i < transcript->lines.count; i++)
        if (is_source_of_a_warning(transcript->lines, i))
            mark_as_source(transcript->lines.items[i]);
}

struct transcript read_transcript(struct bytes output, bool is_cut)
{
    struct transcript transcript = {.lines = plain_lines(output), .is_cut = is_cut};
    find_chains(&transcript);
    return transcript;
}

/* The indexes of the lines from `from` on that are in no chain, each stored plus one. */
static LIST(size_t) lines_outside_chains(const struct transcript *transcript, size_t from)
{
    LIST(size_t) indexes = {0};
    size_t next_chain = 0;
    for (size_t i = from; i < transcript->lines.count; i++) {
        const struct chain *chain;
        while ((chain = list_at(&transcript->chains, next_chain)) && chain->last_line < i)
            next_chain++;
        if (!chain || i < chain->first_line)
            list_add(&indexes, (void *)(i + 1));
    }
    return indexes;
}

static bool is_routine(enum line_kind kind)
{
    return kind == LINE_BLANK || kind == LINE_STACK || kind == LINE_WARNING;
}

static bool program_went_on(const struct transcript *transcript, const struct chain *chain,
                            size_t max_lines)
{
    LIST(size_t) later = lines_outside_chains(transcript, chain->last_line + 1);
    size_t count = 0;
    for (size_t i = 0; i < later.count; i++) {
        size_t index = (size_t)later.items[i] - 1;
        const struct line *line = transcript->lines.items[index];
        enum line_kind kind = kind_of_line(transcript->lines, index);
        count += !is_routine(kind) && kind != LINE_SHUTDOWN_ERROR && !indent_of(line->body);
        if (kind == LINE_ERROR || announces_a_fallback(line) || count > max_lines ||
            (kind == LINE_PLAIN && !indent_of(line->body) && sounds_like_an_error(line->body)))
            return true;
    }
    return false;
}

/* Shutting down after an uncaught exception can itself end in abort. */
static bool is_followed_by_abort(const struct transcript *transcript, const struct chain *chain)
{
    for (size_t i = chain->last_line + 1; i < transcript->lines.count; i++)
        if (contains(body_at(transcript->lines, i), "terminate called") ||
            kind_of_line(transcript->lines, i) == LINE_SHUTDOWN_ERROR)
            return true;
    return false;
}

static bool ended_the_process(const struct transcript *transcript, const struct chain *chain,
                              enum ending ending)
{
    const struct exception *last = list_last(&chain->exceptions);
    bool is_top_level = chain->role == CHAIN_TOP_LEVEL;
    if (ending == ENDING_INTERRUPTED)
        return equal(last->type, "KeyboardInterrupt");
    if (ending == ENDING_CRASHED && !(is_top_level && is_followed_by_abort(transcript, chain)))
        return false;
    return !program_went_on(transcript, chain,
                            is_top_level && ending == ENDING_STATUS_ONE ? MAX_LINES_AFTER_UNCAUGHT
                                                                        : MAX_LINES_AFTER_LOGGED);
}

/* A thread can fail while the interpreter shuts down after the main thread's exception. */
static const struct chain *last_python_chain(const struct transcript *transcript,
                                             enum ending ending)
{
    const struct chain *main = NULL;
    const struct chain *last = NULL;
    EACH (const struct chain, chain, transcript->chains) {
        if (chain->role == CHAIN_LOGGED || chain->role == CHAIN_TOP_LEVEL)
            main = last = chain;
        if (chain->role == CHAIN_OF_THREAD)
            last = chain;
        if (chain->role == CHAIN_OF_TEST)
            main = last = NULL;
    }
    if (main && main->role == CHAIN_TOP_LEVEL && ended_the_process(transcript, main, ending))
        return main;
    return last && ended_the_process(transcript, last, ending) ? last : NULL;
}

LIST(struct chain) final_chains(const struct transcript *transcript, enum ending ending)
{
    LIST(struct chain) chains = {0};
    if (ending == ENDING_NO_FAILURE)
        return chains;
    const struct chain *python = last_python_chain(transcript, ending);
    const struct chain *last = list_last(&transcript->chains);
    /* A process that did not abort may only have relayed a child's output. */
    bool has_terminated = ending == ENDING_CRASHED || (last && last->role == CHAIN_TERMINATE &&
                                                       ended_the_process(transcript, last, ending));
    EACH (const struct chain, chain, transcript->chains)
        if (chain == python || (chain->role == CHAIN_OF_TEST && ending != ENDING_CRASHED) ||
            (chain->role == CHAIN_TERMINATE && has_terminated))
            list_add(&chains, chain);
    return chains;
}

LIST(struct line) last_lines_of(const struct transcript *transcript)
{
    size_t from = 0;
    EACH (const struct chain, chain, transcript->chains)
        from = chain->role == CHAIN_IGNORED ? from : chain->last_line + 1;
    LIST(size_t) indexes = lines_outside_chains(transcript, from);
    LIST(struct line) newest_first = {0};
    bool has_error = false;
    for (size_t i = indexes.count; i-- && newest_first.count < MAX_LAST_LINES;) {
        size_t index = (size_t)indexes.items[i] - 1;
        const struct line *line = transcript->lines.items[index];
        enum line_kind kind = kind_of_line(transcript->lines, index);
        /* A log record below the level of a warning ends no program. */
        bool is_information =
            kind == LINE_LOG && (line->matches.count || !sounds_like_an_error(line->body));
        if (is_routine(kind) || kind == LINE_PROGRESS || is_information)
            continue;
        bool is_error = kind == LINE_ERROR || kind == LINE_SHUTDOWN_ERROR ||
                        (kind == LINE_PLAIN && sounds_like_an_error(line->body));
        /* What precedes the error, such as a usage text or an earlier fallback, is not part of it.
         */
        if ((has_error && !is_error) || (newest_first.count && announces_a_fallback(line)))
            break;
        has_error |= is_error;
        list_add(&newest_first, line);
    }
    LIST(struct line) lines = {0};
    while (newest_first.count)
        list_add(&lines, newest_first.items[--newest_first.count]);
    return lines;
}
