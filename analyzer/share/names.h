/* The names to hide, and what stands in for each. */
#ifndef CUDAWHY_SHARE_NAMES_H
#define CUDAWHY_SHARE_NAMES_H

#include "base/table.h"
#include "base/text.h"

enum name_kind { NAME_USER, NAME_HOME, NAME_HOST, NAME_WORD, NAME_SECRET, NAME_KINDS };

struct name {
    enum name_kind kind;
    const char *text, *alias;
    /* It is a word of CUDA's or the system's too, as a Jetson's user `nvidia` is. So it is replaced
     * only as the name of a home directory, and where nothing but a user or host can be meant. */
    bool is_common;
    bool was_replaced, was_left;
};

struct names {
    struct list all;
    struct table by_text; /* in small letters */
    struct list lengths;  /* that they have, the longest first */
    size_t counts[NAME_KINDS];
};

/* Returns the name, which may have been known; NULL if the text is too empty to be one. */
struct name *names_add(struct names *names, enum name_kind kind, const char *text);
/* Also its short form, of NAME@DOMAIN or DOMAIN\NAME. */
void names_add_user(struct names *names, const char *user);
void names_add_host(struct names *names, const char *host);
/* Best added after the users, whose aliases it follows. */
void names_add_home(struct names *names, const char *home);
/* Those in paths such as /home/NAME. */
void names_add_users_in(struct names *names, const char *text);

/* Either secrets and addresses, which a search for tokens would split, or all the others. */
const char *names_replaced(struct names *names, const char *text, bool like_tokens);
/* For a text that is a name and nothing else. */
const char *alias_of(struct names *names, const char *text);

#endif
