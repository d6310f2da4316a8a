/* The types of the shim's events. A trace stores them by name. */
#ifndef CUDAWHY_TRACE_EVENT_TYPES_H
#define CUDAWHY_TRACE_EVENT_TYPES_H

#define EVENT_TYPES(X)                                                                             \
    X(START, "start")                                                                              \
    X(ARGUMENTS, "arguments")                                                                      \
    X(MAP, "map")                                                                                  \
    X(UNMAP, "unmap")                                                                              \
    X(DLOPEN, "dlopen")                                                                            \
    X(DLRESULT, "dlresult")                                                                        \
    X(DLSYM, "dlsym")                                                                              \
    X(CALL, "call")                                                                                \
    X(SUCCESS, "success")                                                                          \
    X(PLACE, "place")                                                                              \
    X(DEVICE, "device")                                                                            \
    X(MESSAGE, "message")                                                                          \
    X(SETENV, "setenv")                                                                            \
    X(EXEC, "exec")                                                                                \
    X(EXEC_FAILED, "exec_failed")                                                                  \
    X(REAPED, "reaped")                                                                            \
    X(CONFINE, "confine")                                                                          \
    X(FRAME, "frame")                                                                              \
    X(COUNT, "count")                                                                              \
    X(EXIT, "exit")                                                                                \
    X(ABORT, "abort")

enum event_type {
    EVENT_UNKNOWN, /* from a later release, or another kind of record */
#define ENUMERATOR(id, name) EVENT_##id,
    EVENT_TYPES(ENUMERATOR)
#undef ENUMERATOR
};

/* Returns EVENT_UNKNOWN for an unknown name or NULL. */
enum event_type event_type_named(const char *name);

#endif
