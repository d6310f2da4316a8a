/* Matches the patterns of messages.def, which describes their syntax.
 *
 * They are not regular expressions, since glibc's take quadratic time on some lines. Nothing here
 * backtracks, and every field has a greatest length, so the time is linear in the line's length. */
#ifndef CUDAWHY_NVIDIA_MESSAGE_PATTERNS_H
#define CUDAWHY_NVIDIA_MESSAGE_PATTERNS_H

#include "base/text.h"
#include "nvidia/messages.h"

/* The pattern that matches any status that needs no context. It has no literal text. */
#define ANY_STATUS_PATTERN "<distinctive status>"

/* The first match that lies between the offsets `from` and `to` of the line, or NULL. The caller
 * sets its `message`. */
struct message_match *find_pattern(const char *pattern, const char *line, size_t from, size_t to);

/* The longest text that every match contains. A row needs MIN_LITERAL_LENGTH bytes of it. */
enum { MIN_LITERAL_LENGTH = 8 };
struct bytes longest_literal(const char *pattern);

/* What is wrong with the pattern, or NULL. The other functions need a correct one. */
const char *pattern_fault(const char *pattern);

#endif
