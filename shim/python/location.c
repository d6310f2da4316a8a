#include "python/location.h"

#include <limits.h>

#include "python/lines.h"
#include "python/origins.h"
#include "record/stream.h"

/* What lies between a frame and the next one inside it that is not importlib's. */
struct import {
    uintptr_t first_frame; /* the innermost of importlib's */
    unsigned frame_count;
    uintptr_t file; /* of that next frame */
};

struct place {
    struct python_frame user, inner;
    struct import import; /* that of the user's frame */
};

/* Mapped for each event: a signal stack has no room for it, and sharing it would need a lock. */
struct workspace {
    struct python_reader reader;
    struct python_walk walk, walk_of_import;
    struct place place;
    struct event event;
    struct {
        uintptr_t file;
        enum python_origin origin;
    } known_files[16];
    char texts[3 * PATH_MAX]; /* end to end, so that short ones touch no further page */
    size_t texts_used;
};

/* Lasts until the next call. NULL if it cannot be read. */
static const char *peek_text(struct workspace *work, uintptr_t str)
{
    struct buffer text = {.bytes = work->texts + work->texts_used, .capacity = PATH_MAX};
    return str && python_read_text(&work->reader, str, text) ? text.bytes : NULL;
}

/* There is room to keep three. */
static const char *keep_text(struct workspace *work, uintptr_t str)
{
    const char *text = peek_text(work, str);
    work->texts_used += text ? text_length(text) + 1 : 0;
    return text;
}

/* A deep stack has few files, and each reading of a name costs two system calls. */
static enum python_origin origin_of(struct workspace *work, uintptr_t file)
{
    size_t slot = hash_mix(0, file) % COUNT_OF(work->known_files);
    if (!file || work->known_files[slot].file != file) {
        const char *path = peek_text(work, file);
        work->known_files[slot].file = file;
        work->known_files[slot].origin =
            path ? python_origin_of(path, work->reader.layout->minor_version) : ORIGIN_GENERATED;
    }
    return work->known_files[slot].origin;
}

/* The outermost _find_and_load has the full name, even for a relative import. Those inside it
 * load its parent packages. */
static uintptr_t imported_name(struct workspace *work, const struct import *import)
{
    uintptr_t name = 0;
    struct python_frame frame;
    struct python_walk *walk = &work->walk_of_import;
    python_walk_begin(walk, &work->reader, import->first_frame);
    for (unsigned i = 0; i < import->frame_count && python_walk_next(walk, &frame); i++) {
        const char *function = peek_text(work, frame.function_name);
        if (function && text_equal(function, "_find_and_load"))
            name = python_first_argument(&work->reader, &frame);
    }
    return name;
}

/* Whether the file lies in a folder that is named as the package from which it imports. */
static bool imports_its_own_part(struct workspace *work, uintptr_t file,
                                 const struct import *import)
{
    char bytes[NAME_MAX];
    struct buffer folder = BUFFER_OVER(bytes);
    const char *name = peek_text(work, imported_name(work, import));
    buffer_add_byte(&folder, '/');
    for (; name && *name && *name != '.'; name++)
        buffer_add_byte(&folder, *name);
    buffer_add_byte(&folder, '/');
    const char *path = name ? peek_text(work, file) : NULL;
    return path && text_contains(path, bytes);
}

/* A framework outside site-packages looks like the user's code. Where its frame is the innermost,
 * and so is named anyway, the line that imports it tells more. */
static void find_importer(struct workspace *work)
{
    struct place *place = &work->place;
    struct import import = {.file = place->user.file};
    struct python_frame frame;
    bool goes_on =
        !place->import.frame_count || imports_its_own_part(work, place->user.file, &place->import);
    while (goes_on && python_walk_next(&work->walk, &frame)) {
        enum python_origin origin = origin_of(work, frame.file);
        if (origin == ORIGIN_IMPORTLIB) {
            import.first_frame = import.frame_count++ ? import.first_frame : frame.address;
            continue;
        }
        if (origin == ORIGIN_USER && import.frame_count) {
            place->user = frame;
            place->import = import;
            goes_on = imports_its_own_part(work, frame.file, &import);
        }
        import = (struct import){.file = frame.file};
    }
}

static void find_place(struct workspace *work, uintptr_t thread_state)
{
    struct place *place = &work->place;
    struct import import = {0};
    bool is_user_a_string = false;
    struct python_frame frame;
    python_walk_begin(&work->walk, &work->reader,
                      python_innermost_frame(&work->reader, thread_state));
    while (python_walk_next(&work->walk, &frame)) {
        enum python_origin origin = origin_of(work, frame.file);
        if (origin == ORIGIN_IMPORTLIB) {
            import.first_frame = import.frame_count++ ? import.first_frame : frame.address;
            continue;
        }
        if (origin >= ORIGIN_PACKAGE && !place->inner.address)
            place->inner = frame;
        /* What a package calls, as it does a dataclass's __init__, is its own. */
        if (origin == ORIGIN_PACKAGE && is_user_a_string)
            place->user = (struct python_frame){0};
        bool is_stand_in = origin == ORIGIN_CONSOLE_SCRIPT || origin == ORIGIN_STRING;
        if (origin == ORIGIN_USER || (is_stand_in && !place->user.address)) {
            is_user_a_string = origin == ORIGIN_STRING;
            place->user = frame;
            place->import = import;
        }
        if (origin == ORIGIN_USER && place->inner.address == frame.address)
            find_importer(work);
        if (origin == ORIGIN_USER)
            return;
        import = (struct import){.file = frame.file};
    }
}

static void add_import(struct workspace *work, const struct import *import)
{
    const char *name = keep_text(work, imported_name(work, import));
    event_number(&work->event, "importing", 1);
    if (name)
        event_text(&work->event, "name", name);
    else
        event_text(&work->event, "imported_path", keep_text(work, import->file));
}

static bool add_frame(struct workspace *work, const struct python_frame *frame,
                      const char *path_key, const char *line_key)
{
    const char *path = keep_text(work, frame->file);
    if (!path)
        return false;
    event_text(&work->event, path_key, path);
    event_number_if_set(&work->event, line_key, python_line_of(&work->reader, frame));
    return true;
}

/* False if there is nothing to tell. */
static bool build_event(struct workspace *work)
{
    const struct place *place = &work->place;
    event_begin(&work->event, "place");
    bool has_user = add_frame(work, &place->user, "path", "line");
    bool has_inner = place->inner.address != place->user.address &&
                     add_frame(work, &place->inner, "inner_path", "inner_line");
    if (has_user && place->import.frame_count)
        add_import(work, &place->import);
    return has_user || has_inner;
}

void python_record_place(void)
{
    const struct python_layout *layout = python_layout();
    uintptr_t thread_state = layout ? python_thread_state() : 0;
    struct workspace *work = thread_state ? map_memory(sizeof *work) : NULL;
    if (!work)
        return;
    if (python_reader_open(&work->reader, layout)) {
        find_place(work, thread_state);
        bool has_place = build_event(work);
        /* First, since the process may have only one descriptor to spare. */
        python_reader_close(&work->reader);
        if (has_place)
            event_write(&work->event);
    }
    SYS(munmap, work, sizeof *work);
}
