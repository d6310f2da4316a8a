/* Escapes untrusted bytes for a terminal, a shell or JSON. */
#ifndef CUDAWHY_BASE_QUOTE_H
#define CUDAWHY_BASE_QUOTE_H

#include "base/list.h"

/* For a terminal: control characters and bytes that are not UTF-8 become \xNN. */
const char *printable(const char *text);

/* Quotes the text as one shell word. The result is also safe for a terminal. */
const char *shell_word(const char *text);
const char *shell_command(LIST(const char) words);

/* JSON holds only Unicode, so a byte NN that is not valid UTF-8 becomes U+F7NN, and back. */
const char *unicode_from_bytes(const char *bytes);
const char *bytes_from_unicode(const char *unicode);

#endif
