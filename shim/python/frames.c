#include "python/frames.h"

/* Twice the depth that the default recursion limit allows, counting the interpreter's entry
 * frames. */
enum { MAX_FRAMES = 4096 };

enum { INSTRUCTION_BYTES = 2, OWNED_BY_GENERATOR = 1, FIRST_ENTRY_FRAME_OWNER = 3 };

/* From 3.14, a frame's references carry reference-counting tags in their low bits. */
static uintptr_t untagged(uintptr_t reference)
{
    return reference & ~(uintptr_t)3;
}

uintptr_t python_innermost_frame(const struct python_reader *reader, uintptr_t thread_state)
{
    const struct python_layout *layout = reader->layout;
    uintptr_t frame = python_read_word(reader, thread_state + layout->thread.frame);
    if (layout->thread.has_c_frame)
        return python_read_word(reader, frame + layout->thread.frame_in_c_frame);
    return frame;
}

void python_walk_begin(struct python_walk *walk, struct python_reader *reader, uintptr_t frame)
{
    walk->reader = reader;
    walk->next = frame;
    walk->frames_left = MAX_FRAMES;
}

static long instruction_offset(const struct python_walk *walk, uintptr_t code)
{
    const struct python_layout *layout = walk->reader->layout;
    if (python_has_interpreter_frames(layout))
        return (long)(WORD_AT(walk->frame, layout->frame.instruction) - code - layout->code.size);
    long last = INT_AT(walk->frame, layout->frame.instruction);
    return layout->minor_version == 9 ? last : last * INSTRUCTION_BYTES;
}

/* The interpreter pushes an entry frame wherever C calls into Python. It may have no code
 * object. */
static bool is_entry_frame(const struct python_walk *walk)
{
    const struct python_layout *layout = walk->reader->layout;
    return python_has_interpreter_frames(layout) &&
           walk->frame.bytes[layout->setup.owner] >= FIRST_ENTRY_FRAME_OWNER;
}

static bool is_incomplete_frame(const struct python_walk *walk, long offset)
{
    const struct python_layout *layout = walk->reader->layout;
    return python_has_interpreter_frames(layout) &&
           walk->frame.bytes[layout->setup.owner] != OWNED_BY_GENERATOR &&
           offset < (long)INT_AT(walk->code, layout->setup.first_traceable) * INSTRUCTION_BYTES;
}

bool python_walk_next(struct python_walk *walk, struct python_frame *frame)
{
    const struct python_layout *layout = walk->reader->layout;
    size_t size = python_has_interpreter_frames(layout)
                      ? layout->frame.locals
                      : layout->frame.instruction + sizeof(int32_t);
    while (walk->next && walk->frames_left) {
        uintptr_t address = walk->next;
        if (!python_read(walk->reader, address, &walk->frame, size))
            return false;
        walk->frames_left--;
        walk->next = WORD_AT(walk->frame, layout->frame.caller);
        if (is_entry_frame(walk))
            continue;
        uintptr_t code = untagged(WORD_AT(walk->frame, layout->frame.code));
        if (!python_read_code(walk->reader, code, &walk->code))
            return false;
        long offset = instruction_offset(walk, code);
        if (is_incomplete_frame(walk, offset))
            continue;
        *frame = (struct python_frame){
            .address = address,
            .file = WORD_AT(walk->code, layout->code.file),
            .function_name = WORD_AT(walk->code, layout->code.name),
            .line_table = WORD_AT(walk->code, layout->code.line_table),
            .first_line = INT_AT(walk->code, layout->code.first_line),
            .offset = offset,
        };
        return true;
    }
    return false;
}

uintptr_t python_first_argument(const struct python_reader *reader,
                                const struct python_frame *frame)
{
    return untagged(python_read_word(reader, frame->address + reader->layout->frame.locals));
}
