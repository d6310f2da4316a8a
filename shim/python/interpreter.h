/* Finds CPython in the process, and holds the structure offsets of each supported version. */
#ifndef CUDAWHY_SHIM_PYTHON_INTERPRETER_H
#define CUDAWHY_SHIM_PYTHON_INTERPRETER_H

#include "rt/nolibc.h"

/* Offsets in bytes, the same on every 64-bit CPU. */
struct python_layout {
    uint8_t minor_version;
    struct {
        uint8_t frame; /* in 3.11 and 3.12, the _PyCFrame that points to it */
        bool has_c_frame;
        uint8_t frame_in_c_frame;
    } thread;
    struct {
        uint8_t caller, code, instruction;
        uint16_t locals;
    } frame;
    struct {
        uint8_t size; /* from 3.11 the bytecode follows it */
        uint8_t file, name, first_line, line_table;
    } code;
    struct {
        uint8_t owner;           /* in the frame */
        uint8_t first_traceable; /* in the code */
    } setup;                     /* from 3.11: marks the frames that tracebacks omit */
    struct {
        uint8_t ascii, other;
    } characters;
};

/* From 3.11 a frame is a _PyInterpreterFrame and not a Python object. It holds a pointer to its
 * current instruction, where older frames hold an index. */
static inline bool python_has_interpreter_frames(const struct python_layout *layout)
{
    return layout->minor_version >= 11;
}

/* NULL unless the process holds a CPython whose layout is known. */
const struct python_layout *python_layout(void);

/* The calling thread's PyThreadState, which may already be freed, or 0. Call this only if
 * python_layout returned a layout. */
uintptr_t python_thread_state(void);

#endif
