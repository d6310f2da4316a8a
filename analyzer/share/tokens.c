#include "share/tokens.h"

#include <ctype.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "events.h"
#include "probe_protocol.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"
#define LOWERCASE "abcdefghijklmnopqrstuvwxyz"
#define LETTERS LOWERCASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD LETTERS DIGITS

enum {
    RANDOM_MIN_LEN = 16,
    TAIL_MIN_LEN = 12,
    WORDS_MAX_LEN = 23,
    NAME_MAX_LEN = 64,
    LOGIN_MAX_LEN = 256
};

bool names_a_secret(struct bytes name)
{
    static const char *const keywords[] = {"token",      "secret",      "passw",       "credential",
                                           "apikey",     "api_key",     "api-key",     "access_key",
                                           "access-key", "private_key", "private-key", "signature"};
    static const char *const suffixes[] = {"key", "auth", "pass", "pat", "sig"};
    char lower[NAME_MAX_LEN + 2] = "_";
    size_t length = name.size < NAME_MAX_LEN ? name.size : NAME_MAX_LEN;
    for (size_t i = 0; i < length; i++)
        lower[i + 1] = (char)tolower((unsigned char)name.start[name.size - length + i]);
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (contains(lower, keywords[i]) && !contains(lower, "tokenizer") &&
            !contains(lower, "tokens"))
            return true;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (ends_with(lower, suffixes[i]) &&
            !isalpha((unsigned char)lower[length - strlen(suffixes[i])]))
            return true;
    return false;
}

/* Tokens that start with a known issuer's prefix. */
static size_t prefixed_token_length(const char *word)
{
    static const char *const prefixes[] = {
        "hf_",    "ghp_",     "gho_", "ghs_",      "ghu_",  "ghr_",  "github_pat_", "glpat-",
        "sk-",    "sk_live_", "AKIA", "ASIA",      "AIza",  "xoxb-", "xoxp-",       "xoxa-",
        "nvapi-", "pypi-Ag",  "npm_", "wandb_v1_", "ya29.", "eyJ"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (*word != *prefixes[i] || !starts_with(word, prefixes[i]))
            continue;
        size_t head = strlen(prefixes[i]);
        /* A JSON Web Token contains dots. Hugging Face's tokens have no underscore after the
         * prefix, unlike its packages, such as hf_transfer. */
        size_t tail = strspn(word + head, *word == 'e'   ? WORD "_-."
                                          : *word == 'h' ? WORD
                                                         : WORD "_-");
        /* Skip ordinary names, such as sk-learn-experiments. */
        bool is_words = tail <= WORDS_MAX_LEN && strspn(word + head, LOWERCASE "_-") >= tail;
        if (tail >= TAIL_MIN_LEN && !is_words)
            return head + tail;
    }
    return 0;
}

static size_t uuid_length(const char *word)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '-' ? word[i] != '-' : !isxdigit((unsigned char)word[i]))
            return 0;
    return strlen(shape);
}

struct character_counts {
    size_t lowercase, capitals;
    size_t lowercase_runs, digit_runs;
    size_t transitions; /* to or from a digit, or from lowercase to a capital */
};

static struct character_counts count_characters(const char *word, size_t length)
{
    struct character_counts counts = {0};
    for (size_t i = 0; i < length; i++) {
        unsigned char before = i ? (unsigned char)word[i - 1] : '-';
        unsigned char here = (unsigned char)word[i];
        counts.lowercase += islower(here) != 0;
        counts.capitals += isupper(here) != 0;
        counts.lowercase_runs += islower(here) && !islower(before);
        counts.digit_runs += isdigit(here) && !isdigit(before);
        counts.transitions +=
            isalnum(before) && isalnum(here) &&
            (!isdigit(before) != !isdigit(here) || (islower(before) && isupper(here)));
    }
    return counts;
}

/* Names such as cuMemsetD2D32Async and __nvJitLinkAddData_12_8 would otherwise look random. */
static bool is_nvidia_function(const char *word)
{
    word += starts_with(word, "__") ? 2 : 0;
    if (!starts_with(word, "cu") && !starts_with(word, "nv"))
        return false;
    word += starts_with(word, "cuda") ? strlen("cuda") : strlen("cu");
    return isupper((unsigned char)*word) && strspn(word + 1, LOWERCASE) >= 2;
}

/* In a random token, lowercase letters come in runs of one or two. Words and camel case have longer
 * runs. */
static bool has_random_case(const char *word, size_t length)
{
    struct character_counts counts = count_characters(word, length);
    return length >= RANDOM_MIN_LEN && counts.lowercase_runs >= 3 &&
           counts.capitals * 5 >= length && counts.transitions * 5 >= length &&
           counts.lowercase * 10 <= counts.lowercase_runs * 25 && !is_nvidia_function(word);
}

/* For a word of letters and digits only. */
static bool looks_random(const char *word, size_t length)
{
    struct character_counts counts = count_characters(word, length);
    if (length < RANDOM_MIN_LEN || strspn(word, DIGITS) >= length || is_nvidia_function(word))
        return false;
    return strspn(word, HEX) >= length || counts.transitions * 10 >= length * 3 ||
           counts.digit_runs >= 4;
}

static bool follows(const char *text, const char *here, const char *mark)
{
    size_t length = strlen(mark);
    return (size_t)(here - text) >= length && strncasecmp(here - length, mark, length) == 0;
}

/* The length of USER:PASSWORD before the @ in a URL, or 0. A password may contain a slash. So a
 * slash starts the path only if no colon precedes it, or if the colon introduces a port. */
static size_t login_length(const char *authority)
{
    size_t length = 0;
    while (length < LOGIN_MAX_LEN && authority[length] && !strchr(" \t\n'\"", authority[length]))
        length++;
    const char *sign = memrchr(authority, '@', length);
    const char *slash = sign ? memchr(authority, '/', (size_t)(sign - authority)) : NULL;
    const char *colon = slash ? memchr(authority, ':', (size_t)(slash - authority)) : NULL;
    bool is_in_a_path = slash && (!colon || colon + 1 + strspn(colon + 1, DIGITS) == slash);
    return sign && !is_in_a_path ? (size_t)(sign - authority) : 0;
}

/* A quoted value ends at its closing quote, and an unquoted one at a path or list separator. */
static struct bytes value_at(const char *start)
{
    if (*start == '\'' || *start == '"')
        return (struct bytes){start + 1, strcspn(start + 1, *start == '"' ? "\"" : "'")};
    size_t length = strcspn(start, "/&;,)'\" \t\n");
    return (struct bytes){start, length - (length && start[length - 1] == ':')};
}

/* Any text counts as a secret after "password=", "--token " or "Bearer ", or as the login in a URL.
 */
static struct bytes labelled_secret_at(const char *text, const char *here)
{
    if (follows(text, here, "://"))
        return (struct bytes){here, login_length(here)};
    if (follows(text, here, "Bearer "))
        return value_at(here);
    size_t length = here == text || !strchr(WORD "_-", here[-1]) ? strspn(here, WORD "_-") : 0;
    if (!length || !names_a_secret((struct bytes){here, length}))
        return (struct bytes){0};
    const char *end = here + length + (here[length] == '\'' || here[length] == '"');
    const char *sign = end + strspn(end, " ");
    /* A colon does not mark a key in a loader error ("PATH: ...") or in a C++ name ("::"). */
    bool is_a_key = *sign == ':' && sign[1] && strchr(" '\"", sign[1]) &&
                    (here == text || !strchr("/.", here[-1]));
    if (*sign == '=' || is_a_key)
        return value_at(sign + 1 + strspn(sign + 1, " "));
    return starts_with(here, "--") && sign > end && *sign != '-' ? value_at(sign)
                                                                 : (struct bytes){0};
}

/* Skips versioned symbols, such as cudnnCreate@libcudnn.so.9. */
static size_t email_length(const char *word)
{
    size_t local = 0;
    while (local < NAME_MAX_LEN && word[local] && strchr(WORD "._+-", word[local]))
        local++;
    if (!local || word[local] != '@')
        return 0;
    const char *domain = word + local + 1;
    size_t length = strspn(domain, WORD ".-");
    const char *dot = memrchr(domain, '.', length);
    size_t top = dot ? (size_t)(domain + length - dot - 1) : 0;
    return top >= 2 && strspn(dot + 1, LETTERS) == top && !starts_with(domain, "lib")
               ? local + 1 + length
               : 0;
}

/* cudawhy unpacks its shim and probe into a directory named by a checksum, which is no secret. */
static bool precedes_unpacked_file(const char *rest)
{
    return starts_with(rest, "/" SHIM_NAME) || starts_with(rest, "/" PROBE_NAME);
}

/* Mangled C++ names look random, so they are exempt from the tests for randomness. */
static size_t mangled_length(const char *here)
{
    return starts_with(here, "_Z") && here[2] && strchr("NSTLGZ" DIGITS, here[2])
               ? strspn(here, WORD "_")
               : 0;
}

static size_t unlabelled_token_length(const char *text, const char *here)
{
    size_t word = strspn(here, WORD);
    size_t run = here == text || !strchr(WORD "_-", here[-1]) ? strspn(here, WORD "_-") : 0;
    size_t length = email_length(here);
    length = length ? length : uuid_length(here);
    if (length || precedes_unpacked_file(here + word))
        return length;
    return has_random_case(here, run)                                ? run
           : has_random_case(here, word) || looks_random(here, word) ? word
                                                                     : 0;
}

struct bytes next_token(const char *text, const char *from)
{
    const char *mangled_until = from;
    for (const char *here = from; *here; here++) {
        bool starts_a_word = here == text || !isalnum((unsigned char)here[-1]);
        struct bytes labelled = starts_a_word ? labelled_secret_at(text, here) : (struct bytes){0};
        if (labelled.size)
            return labelled;
        if (starts_a_word && here >= mangled_until)
            mangled_until = here + mangled_length(here);
        /* In a mangled name, an identifier starts after the digits of its length. */
        size_t length =
            starts_a_word || isdigit((unsigned char)here[-1]) ? prefixed_token_length(here) : 0;
        if (!length && starts_a_word && here >= mangled_until)
            length = unlabelled_token_length(text, here);
        if (length)
            return (struct bytes){here, length};
    }
    return (struct bytes){0};
}
