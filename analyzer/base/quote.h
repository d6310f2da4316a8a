/* Keeps other people's bytes from acting as anything but text. */
#ifndef CUDAWHY_BASE_QUOTE_H
#define CUDAWHY_BASE_QUOTE_H

#include "base/list.h"

/* For a terminal: control characters and bytes that are not UTF-8 become \xNN. */
const char *printable(const char *text);

/* One shell word, which is itself printable. */
const char *shell_word(const char *text);
const char *shell_command(struct list words);

/* For JSON, which holds only Unicode: a stray byte NN becomes U+F7NN, and back again. */
const char *unicode_from_bytes(const char *bytes);
const char *bytes_from_unicode(const char *unicode);

#endif
