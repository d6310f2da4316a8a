/* The protocol between `cudawhy check` and its children, the probe and frameworks.py, over a
 * socket.
 *
 * A request is three NUL-terminated strings: the name of the test to run, a library and a number. A
 * reply is a series of NUL-terminated "key=value" fields. Each is sent as soon as it is known, so
 * that a crash loses none. The last has the key "outcome" and the value "passed" or "failed". */
#ifndef CUDAWHY_PROBE_PROTOCOL_H
#define CUDAWHY_PROBE_PROTOCOL_H

#define PROBE_NAME "cudawhy-probe"

enum { PROBE_SOCKET = 3 };

#endif
