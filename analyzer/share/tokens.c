#include "share/tokens.h"

#include <ctype.h>
#include <string.h>

#include "base/arena.h"
#include "events.h"
#include "probe_protocol.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"
#define SMALL "abcdefghijklmnopqrstuvwxyz"
#define LETTERS SMALL "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD LETTERS DIGITS

enum {
    SHORTEST_RANDOM = 16,
    SHORTEST_TAIL = 12,
    WORDS_MAX_LEN = 23,
    NAME_MAX_LEN = 64,
    LOGIN_MAX_LEN = 256
};

bool names_a_secret(struct bytes name)
{
    static const char *const marks[] = {"token",      "secret",      "passw",       "credential",
                                        "apikey",     "api_key",     "api-key",     "access_key",
                                        "access-key", "private_key", "private-key", "signature"};
    static const char *const exit_statuses[] = {"key", "auth", "pass", "pat", "sig"};
    char lower[NAME_MAX_LEN + 2] = "_";
    size_t length = name.size < NAME_MAX_LEN ? name.size : NAME_MAX_LEN;
    for (size_t i = 0; i < length; i++)
        lower[i + 1] = (char)tolower((unsigned char)name.start[name.size - length + i]);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (contains(lower, marks[i]) && !contains(lower, "tokenizer") &&
            !contains(lower, "tokens"))
            return true;
    for (size_t i = 0; i < COUNT_OF(exit_statuses); i++)
        if (ends_with(lower, exit_statuses[i]) &&
            !isalpha((unsigned char)lower[length - strlen(exit_statuses[i])]))
            return true;
    return false;
}

/* Those that say who issued them. */
static size_t branded_length(const char *word)
{
    static const char *const brands[] = {
        "hf_",    "ghp_",     "gho_", "ghs_",      "ghu_",  "ghr_",  "github_pat_", "glpat-",
        "sk-",    "sk_live_", "AKIA", "ASIA",      "AIza",  "xoxb-", "xoxp-",       "xoxa-",
        "nvapi-", "pypi-Ag",  "npm_", "wandb_v1_", "ya29.", "eyJ"};
    for (size_t i = 0; i < COUNT_OF(brands); i++) {
        if (*word != *brands[i] || !starts_with(word, brands[i]))
            continue;
        size_t head = strlen(brands[i]);
        /* A web token has three parts, and Hugging Face's packages have names like hf_transfer. */
        size_t tail = strspn(word + head, *word == 'e'   ? WORD "_-."
                                          : *word == 'h' ? WORD
                                                         : WORD "_-");
        /* Not sk-learn-experiments. */
        bool is_words = tail <= WORDS_MAX_LEN && strspn(word + head, SMALL "_-") >= tail;
        if (tail >= SHORTEST_TAIL && !is_words)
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

struct texture {
    size_t small, capitals;
    size_t small_runs, numbers;
    size_t changes; /* to or from a digit, or up to a capital */
};

static struct texture texture_of(const char *word, size_t length)
{
    struct texture texture = {0};
    for (size_t i = 0; i < length; i++) {
        unsigned char before = i ? (unsigned char)word[i - 1] : '-';
        unsigned char here = (unsigned char)word[i];
        texture.small += islower(here) != 0;
        texture.capitals += isupper(here) != 0;
        texture.small_runs += islower(here) && !islower(before);
        texture.numbers += isdigit(here) && !isdigit(before);
        texture.changes +=
            isalnum(before) && isalnum(here) &&
            (!isdigit(before) != !isdigit(here) || (islower(before) && isupper(here)));
    }
    return texture;
}

/* Such as cuMemsetD2D32Async and __nvJitLinkAddData_12_8, which are as choppy as any token. */
static bool is_nvidias_function(const char *word)
{
    word += starts_with(word, "__") ? 2 : 0;
    if (!starts_with(word, "cu") && !starts_with(word, "nv"))
        return false;
    word += starts_with(word, "cuda") ? strlen("cuda") : strlen("cu");
    return isupper((unsigned char)*word) && strspn(word + 1, SMALL) >= 2;
}

/* Small letters come in ones and twos in a token, and in longer runs in words and camel case. */
static bool is_jumbled(const char *word, size_t length)
{
    struct texture texture = texture_of(word, length);
    return length >= SHORTEST_RANDOM && texture.small_runs >= 3 && texture.capitals * 5 >= length &&
           texture.changes * 5 >= length && texture.small * 10 <= texture.small_runs * 25 &&
           !is_nvidias_function(word);
}

/* Of letters and digits alone. */
static bool looks_random(const char *word, size_t length)
{
    struct texture texture = texture_of(word, length);
    if (length < SHORTEST_RANDOM || strspn(word, DIGITS) >= length || is_nvidias_function(word))
        return false;
    return strspn(word, HEX) >= length || texture.changes * 10 >= length * 3 ||
           texture.numbers >= 4;
}

static bool follows(const char *text, const char *here, const char *mark)
{
    size_t length = strlen(mark);
    return (size_t)(here - text) >= length && strncasecmp(here - length, mark, length) == 0;
}

/* A password may hold a slash, but a path has no colon before its first, unless for a port. */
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

/* Up to its closing quote; without quotes, up to where a path or a list would go on. */
static struct bytes value_at(const char *start)
{
    if (*start == '\'' || *start == '"')
        return (struct bytes){start + 1, strcspn(start + 1, *start == '"' ? "\"" : "'")};
    size_t length = strcspn(start, "/&;,)'\" \t\n");
    return (struct bytes){start, length - (length && start[length - 1] == ':')};
}

/* Whatever it looks like, it is a secret after "password=", "--token ", "Bearer " or "https://". */
static struct bytes announced_at(const char *text, const char *here)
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
    /* The loader's errors start with "PATH: ", and C++ names have two colons. */
    bool is_a_key = *sign == ':' && sign[1] && strchr(" '\"", sign[1]) &&
                    (here == text || !strchr("/.", here[-1]));
    if (*sign == '=' || is_a_key)
        return value_at(sign + 1 + strspn(sign + 1, " "));
    return starts_with(here, "--") && sign > end && *sign != '-' ? value_at(sign)
                                                                 : (struct bytes){0};
}

/* Not a symbol with its version, as in cudnnCreate@libcudnn.so.9. */
static size_t address_length(const char *word)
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

/* The directory into which the single file unpacks itself is named by one. */
static bool is_our_checksum(const char *rest)
{
    return starts_with(rest, "/" SHIM_NAME) || starts_with(rest, "/" PROBE_NAME);
}

/* A mangled C++ name looks random throughout. */
static size_t mangled_length(const char *here)
{
    return starts_with(here, "_Z") && here[2] && strchr("NSTLGZ" DIGITS, here[2])
               ? strspn(here, WORD "_")
               : 0;
}

static size_t shaped_length(const char *text, const char *here)
{
    size_t word = strspn(here, WORD);
    size_t run = here == text || !strchr(WORD "_-", here[-1]) ? strspn(here, WORD "_-") : 0;
    size_t length = address_length(here);
    length = length ? length : uuid_length(here);
    if (length || is_our_checksum(here + word))
        return length;
    return is_jumbled(here, run)                                ? run
           : is_jumbled(here, word) || looks_random(here, word) ? word
                                                                : 0;
}

struct bytes next_token(const char *text, const char *from)
{
    const char *mangled_until = from;
    for (const char *here = from; *here; here++) {
        bool starts_a_word = here == text || !isalnum((unsigned char)here[-1]);
        struct bytes announced = starts_a_word ? announced_at(text, here) : (struct bytes){0};
        if (announced.size)
            return announced;
        if (starts_a_word && here >= mangled_until)
            mangled_until = here + mangled_length(here);
        /* In a mangled name, each identifier follows its length. */
        size_t length =
            starts_a_word || isdigit((unsigned char)here[-1]) ? branded_length(here) : 0;
        if (!length && starts_a_word && here >= mangled_until)
            length = shaped_length(text, here);
        if (length)
            return (struct bytes){here, length};
    }
    return (struct bytes){0};
}
