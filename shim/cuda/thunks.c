#include "cuda/thunks.h"

#include "record/stream.h"

_Static_assert(sizeof(struct thunk) == THUNK_SIZE &&
                   offsetof(struct thunk, target) == THUNK_TARGET &&
                   offsetof(struct thunk, trampoline) == THUNK_TRAMPOLINE &&
                   offsetof(struct thunk, reports_success) == THUNK_REPORTS_SUCCESS,
               "the assembly reads struct thunk at these offsets");

_Static_assert(MAX_STACK_WORDS == WATCHED_MAX_STACK_WORDS,
               "the assembly has a trampoline for every count that the table allows");

/* Defined in this CPU's assembly file. */
#pragma GCC visibility push(hidden)
extern const char thunk_code[], cudawhy_watched_call[];
extern struct thunk thunks[THUNK_COUNT];
extern thunk_handler *thunk_return_handler;
#pragma GCC visibility pop

static atomic_size_t used;
static size_t first_free;

void thunks_set_return_handler(thunk_handler *handler)
{
    thunk_return_handler = handler;
}

static unsigned initial_reports(enum role role)
{
    if (role == ROLE_STATUS)
        return REPORT_NEXT;
    if (role == ROLE_LAST_ERROR)
        return 0;
    if (role_reads_error_text(role))
        return REPORT_ALL;
    return REPORT_NEXT |
           (role_is_a_milestone(role) && role != ROLE_LOOKUP ? REPORT_NEW_CALLERS : REPORT_ALL);
}

struct thunk *thunk_create(uintptr_t target, const struct watched *function,
                           const Elf64_Sym *symbol)
{
    while (first_free < used && thunks[first_free].target)
        first_free++;
    if (first_free == THUNK_COUNT) {
        stream_count_loss();
        return NULL;
    }
    struct thunk *thunk = &thunks[first_free];
    /* cuGetProcAddress returns the version of a function that the caller asks for. One that is
     * newer than our table may take more arguments, so its thunk copies extra stack words. */
    size_t words = function->stack_words + (symbol ? 0 : WATCHED_SPARE_STACK_WORDS);
    thunk->trampoline = cudawhy_watched_call + words * TRAMPOLINE_CODE_SIZE;
    thunk->reports_success = initial_reports(function->role);
    thunk->function = function;
    thunk->symbol = symbol;
    thunk->symbol_size = symbol ? (uint32_t)symbol->st_size : 0;
    atomic_thread_fence(memory_order_release);
    thunk->target = target;
    if (first_free == used)
        used++;
    return thunk;
}

void thunks_release_between(uintptr_t start, uintptr_t end)
{
    for (size_t i = 0; i < used; i++)
        if (thunks[i].target >= start && thunks[i].target < end)
            thunks[i].target = 0;
    first_free = 0;
}

void thunks_report_next_successes(void)
{
    /* Most thunks have never been called. Leaving them alone keeps their pages shared. */
    for (struct thunk *thunk = thunks, *end = thunks + used; thunk < end; thunk++)
        if (!(thunk->reports_success & REPORT_NEXT) && thunk->target)
            thunk->reports_success |= initial_reports(thunk->function->role);
}

const struct thunk *thunk_find(uintptr_t target, const struct watched *function)
{
    for (size_t i = 0; i < used; i++)
        if (thunks[i].target == target && thunks[i].function == function)
            return &thunks[i];
    return NULL;
}

const struct thunk *thunk_find_any_version(uintptr_t target, const struct watched *function)
{
    for (size_t i = 0; i < used; i++) {
        if (thunks[i].target != target || thunks[i].function->role != function->role)
            continue;
        const char *revision =
            text_skip_prefix(watched_name(thunks[i].function), watched_name(function));
        if (revision && (!*revision || *revision == '_'))
            return &thunks[i];
    }
    return NULL;
}

uintptr_t thunk_entry(const struct thunk *thunk)
{
    return (uintptr_t)thunk_code + (size_t)(thunk - thunks) * THUNK_CODE_SIZE;
}

const struct thunk *thunk_at_entry(uintptr_t address)
{
    size_t offset = address - (uintptr_t)thunk_code;
    bool is_entry = offset < used * THUNK_CODE_SIZE && offset % THUNK_CODE_SIZE == 0;
    return is_entry ? &thunks[offset / THUNK_CODE_SIZE] : NULL;
}

const struct thunk *thunk_containing(uintptr_t address)
{
    for (size_t i = 0; i < used; i++)
        if (thunks[i].target && address - thunks[i].target < thunks[i].symbol_size)
            return &thunks[i];
    return NULL;
}
