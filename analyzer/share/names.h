/* The names to hide, and the alias that replaces each. */
#ifndef CUDAWHY_SHARE_NAMES_H
#define CUDAWHY_SHARE_NAMES_H

#include "base/table.h"
#include "base/text.h"

enum name_kind { NAME_USER, NAME_HOME, NAME_HOST, NAME_WORD, NAME_SECRET, NAME_KINDS };

struct name {
    enum name_kind kind;
    const char *text, *alias;
    /* The name is also a word that CUDA or the system uses, like the user `nvidia` on a Jetson. It
     * is then replaced only in the path of a home directory, and in fields that hold a user or
     * host. */
    bool is_common;
    bool was_replaced, was_left;
};

struct names {
    LIST(struct name) all;
    TABLE(struct name) by_text; /* keyed in lowercase */
    LIST(size_t) lengths;       /* the distinct lengths, longest first */
    size_t counts[NAME_KINDS];
};

/* Returns the new or existing name; NULL if the text cannot be a name. */
struct name *names_add(struct names *names, enum name_kind kind, const char *text);
/* Also adds the NAME of NAME@DOMAIN or DOMAIN\NAME. */
void names_add_user(struct names *names, const char *user);
void names_add_host(struct names *names, const char *host);
/* Call this after adding the users, so that a home directory gets its user's alias. */
void names_add_home(struct names *names, const char *home);
/* Adds the users named in paths such as /home/NAME. */
void names_add_users_in(struct names *names, const char *text);

/* Replaces one of two groups of names. With `like_tokens`, secrets and addresses, which must go
 * before the search for tokens splits them; otherwise all other names. */
const char *names_replaced(struct names *names, const char *text, bool like_tokens);
/* The alias for a text that consists of one name. */
const char *alias_of(struct names *names, const char *text);

#endif
