#include "exec/env_propagation.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "events.h"
#include "obstacles.h"
#include "record/event_dir.h"
#include "record/stream.h"
#include "rt/next_symbol.h"

#define PRELOAD "LD_PRELOAD"
#define PADDING LENT_FOLDER_VARIABLE "_TOO"

enum { ADDED_SLOTS = 3 }; /* two entries and the NULL */

/* Absolute. Empty if LD_PRELOAD could not hold it. */
static const char *shim_path = "";

static bool is_separator(char byte)
{
    return byte == ':' || byte == ' ';
}

static void find_shim_path(void)
{
    LARGE_TABLE static char absolute[PATH_MAX];
    LARGE_TABLE static char link[PATH_MAX];
    const char *name = real_name_of_shim();
    if (*name != '/' && buffer_add_absolute(&BUFFER_OVER(absolute), name))
        name = absolute;
    if (fits_in_preload(name))
        shim_path = name;
    else if (*name == '/' && real_is_late() && folder_link_shim(&BUFFER_OVER(link), name))
        shim_path = link;
}

/* The loader goes by the last, should there be several. */
static char **preload_entry(char *const *environment)
{
    char **last = NULL;
    for (char **entry; (entry = environment_entry(last ? last + 1 : environment, PRELOAD));)
        last = entry;
    return last;
}

struct span {
    const char *start, *end;
};

/* The last item of an LD_PRELOAD value that names a shim; its start is NULL if none does. */
static struct span shim_item(const char *preload)
{
    const char *own_name = text_file_name(real_name_of_shim());
    struct span found = {0};
    for (const char *byte = preload; *byte; byte += is_separator(*byte)) {
        const char *start = byte;
        const char *name = byte;
        for (; *byte && !is_separator(*byte); byte++)
            if (*byte == '/')
                name = byte + 1;
        if (name < byte && text_after(name, own_name) == byte)
            found = (struct span){start, byte};
    }
    return found;
}

static struct span shim_item_in(char *const *environment)
{
    char **preload = preload_entry(environment);
    return shim_item(preload ? entry_value(*preload, PRELOAD) : "");
}

bool handover_has_shim(char *const *environment)
{
    return shim_item_in(environment).start != NULL;
}

/* Returns the new place of the environment's NULL. */
static char **remove_entry(char **entry)
{
    while ((entry[0] = entry[1]))
        entry++;
    return entry;
}

/* Adds the variable with the shim's item replaced, or taken out if `replacement` is empty. */
static bool add_edited_preload(struct buffer *text, const char *value, const char *replacement)
{
    struct span item = shim_item(value);
    if (!item.start)
        return false;
    if (!*replacement && item.start > value)
        item.start--;
    else if (!*replacement && *item.end)
        item.end++;
    buffer_add(text, PRELOAD "=");
    buffer_add_span(text, value, item.start);
    buffer_add(text, replacement);
    buffer_add(text, item.end);
    return text->length > text_length(PRELOAD "=");
}

static void edit_environ(const char *replacement)
{
    char **preload = preload_entry(environ);
    if (!preload)
        return;
    size_t size = text_length(*preload) + text_length(replacement) + 1;
    struct buffer text = {.bytes = map_memory(size), .capacity = size};
    if (!text.bytes)
        return;
    if (add_edited_preload(&text, entry_value(*preload, PRELOAD), replacement))
        *preload = text.bytes;
    else
        remove_entry(preload);
}

void handover_withdraw_from_environ(void)
{
    edit_environ("");
}

/* A child that starts in another folder would not find the shim. */
static void make_preload_absolute(void)
{
    const char *item = shim_item_in(environ).start;
    if (item && *item != '/' && *shim_path)
        edit_environ(shim_path);
}

const char *handover_receive(void)
{
    find_shim_path();
    make_preload_absolute();
    const char *folder = environment_value(LENT_FOLDER_VARIABLE);
    if (!folder)
        return NULL;
    char **preload = preload_entry(environ);
    const char *value = preload ? entry_value(*preload, PRELOAD) : "";
    char *item = (char *)shim_item(value).start;
    char **second = item == value ? preload : environment_entry(environ, PADDING);
    if (item && item != value)
        item[-1] = '\0';
    if (second)
        remove_entry(second);
    char **end = remove_entry(environment_entry(environ, LENT_FOLDER_VARIABLE));
    /* Go's runtime finds the auxiliary vector right after the environment. The two slots that
     * have come free become one of its entries. */
    if (second)
        end[1] = (char *)AT_IGNORE;
    return folder;
}

static enum handover_kind choose(struct target *target, char *const *environment)
{
    struct span item = shim_item_in(environment);
    char **folder = environment_entry(environment, EVENTS_FOLDER_VARIABLE);
    bool is_another_copy = item.start && text_after(item.start, shim_path) != item.end;
    /* After a chroot or a change of user, say. */
    if (!target->rejects_shim && !is_another_copy && *shim_path &&
        SYS(faccessat, AT_FDCWD, shim_path, R_OK) != 0)
        *target = (struct target){target->program, OBSTACLE_NO_SHIM, true};
    if (target->rejects_shim)
        return item.start ? HANDOVER_WITHDRAW : HANDOVER_AS_GIVEN;
    if (!*shim_path && !item.start && !target->obstacle)
        target->obstacle = OBSTACLE_SEPARATOR;
    if (!*shim_path || is_another_copy)
        return HANDOVER_AS_GIVEN;
    bool opts_out = folder && !*entry_value(*folder, EVENTS_FOLDER_VARIABLE);
    /* A static program would not take out again what we add. */
    if ((item.start && folder) || opts_out || target->obstacle || !stream_folder_length() ||
        environment_entry(environment, LENT_FOLDER_VARIABLE))
        return HANDOVER_AS_GIVEN;
    return HANDOVER_LEND;
}

struct handover handover_plan(const char *path, char *const *arguments, char *const *environment)
{
    struct target target = target_inspect(path, arguments, environment);
    enum handover_kind kind = choose(&target, environment);
    struct handover handover = {kind, target, environment, 0, 0};
    if (kind == HANDOVER_AS_GIVEN)
        return handover;
    while (environment && environment[handover.count])
        handover.count++;
    char **preload = preload_entry(environment);
    handover.size = (handover.count + ADDED_SLOTS) * sizeof(char *) +
                    text_length(preload ? *preload : PRELOAD "=") + text_length(shim_path) +
                    sizeof ":" + sizeof LENT_FOLDER_VARIABLE "=" + stream_folder_length();
    return handover;
}

/* Returns false if the variable should go. `theirs` is NULL if it was not set. */
static bool add_new_preload(struct buffer *text, enum handover_kind kind, const char *theirs)
{
    if (kind == HANDOVER_WITHDRAW)
        return theirs && add_edited_preload(text, theirs, "");
    buffer_add(text, PRELOAD "=");
    buffer_add(text, theirs ? theirs : "");
    buffer_add(text, theirs ? ":" : "");
    buffer_add(text, shim_path);
    return true;
}

char *const *handover_environment(const struct handover *handover, void *memory)
{
    if (handover->kind == HANDOVER_AS_GIVEN)
        return handover->given;
    size_t slots = handover->count + ADDED_SLOTS;
    char **out = memory;
    struct buffer text = {(char *)(out + slots), handover->size - slots * sizeof *out, 0, false};
    char **preload = preload_entry(handover->given);
    bool keeps_preload =
        add_new_preload(&text, handover->kind, preload ? entry_value(*preload, PRELOAD) : NULL);
    for (size_t i = 0; i < handover->count && handover->given[i]; i++) {
        char *const *entry = &handover->given[i];
        if (entry == preload && keeps_preload)
            *out++ = text.bytes;
        else if (entry != preload && !(handover->kind == HANDOVER_WITHDRAW &&
                                       entry_value(*entry, EVENTS_FOLDER_VARIABLE)))
            *out++ = *entry;
    }
    if (handover->kind == HANDOVER_LEND) {
        char *lent = text.bytes + ++text.length;
        buffer_add(&text, LENT_FOLDER_VARIABLE "=");
        stream_add_folder(&text);
        /* Always two entries, for the sake of handover_receive's last step. */
        *out++ = preload ? PADDING "=" : text.bytes;
        *out++ = lent;
    }
    *out = NULL;
    return memory;
}
