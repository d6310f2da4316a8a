/* Finds text that looks like a credential or an email address. */
#ifndef CUDAWHY_SHARE_TOKENS_H
#define CUDAWHY_SHARE_TOKENS_H

#include "base/text.h"

/* The first such token at or after `from`, which points into `text`. Its start is NULL if there is
 * none. */
struct bytes next_token(const char *text, const char *from);

/* Whether a variable or option of this name holds a secret, as HF_TOKEN and --api-key do. */
bool names_a_secret(struct bytes name);

#endif
