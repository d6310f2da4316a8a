#include "share/redact.h"

#include <string.h>

#include "base/arena.h"
#include "events.h"
#include "share/tokens.h"

enum { SHORTEST_SECRET = 6, STAND_IN_UID = 1000 };

/* Their values come from short lists of cudawhy's own, which the rules compare them with. */
static const char KEYS_OF_FIXED_WORDS[] =
    "type installer tool outcome cpu container lib_token platform_token";

/* The rules know Python's own helper processes by this. */
static const char PYTHONS_HELPER[] = "from multiprocessing.";

static void add_secret(struct names *names, const char *value)
{
    if (value && strlen(value) >= SHORTEST_SECRET && *value != '/' && *value != '-')
        names_add(names, NAME_SECRET, value);
}

/* As in NAME=value, --name=value and --name value. The value may turn up in a path as well. */
static void add_secrets_among(struct names *names, struct list words)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        size_t length = strcspn(word, "=");
        if (names_a_secret((struct bytes){word, length}))
            add_secret(names, word[length]   ? word + length + 1
                              : *word == '-' ? list_at(&words, i + 1)
                                             : NULL);
    }
}

struct learner {
    struct names names;
    struct table seen, packages;
};

static const char *learn_from_text(const char *key, const char *text, void *context)
{
    struct learner *learner = context;
    if (equal(key, "package"))
        table_set(&learner->packages, text, text);
    if (equal(key, "host"))
        names_add_host(&learner->names, text);
    if (table_get(&learner->seen, text))
        return text;
    table_set(&learner->seen, text, text);
    names_add_users_in(&learner->names, text);
    /* As in the command of `sh -c`. */
    if (equal(key, "argv") && contains(text, " "))
        add_secrets_among(&learner->names, split(text, " \t\n;'\""));
    return text;
}

static void learn_from_record(const struct record_type *type, void *record, void *context)
{
    struct learner *learner = context;
    record_edit_texts(type, record, learn_from_text, learner);
    if (type == &RUN_RECORD)
        add_secrets_among(&learner->names, ((const struct run *)record)->argv);
    if (type == &EVENT_RECORD)
        add_secrets_among(&learner->names, ((const struct event *)record)->argv);
}

struct names names_in_trace(struct trace *trace, const struct privacy *privacy)
{
    struct learner learner = {0};
    struct names *names = &learner.names;
    EACH (const char, word, privacy->words)
        names_add(names, NAME_WORD, word);
    /* First, so that the same person is user1 in each trace that they share. */
    names_add_user(names, trace->host.user);
    names_add_home(names, trace->host.home);
    trace_each_record(trace, learn_from_record, &learner);
    names_add_user(names, privacy->user);
    names_add_home(names, privacy->home);
    names_add_host(names, privacy->host);
    add_secrets_among(names, privacy->environment);
    EACH (struct name, name, names->all)
        name->is_common |= name->kind < NAME_WORD && table_get(&learner.packages, name->text);
    return learner.names;
}

struct redactor {
    struct names *names;
    struct removals removals;
    struct table tokens, boots, users, edited;
};

/* Numbered as they come, so that equal values stay equal and different ones different. */
static size_t number_in(struct table *table, const char *value)
{
    if (!table_get(table, value))
        table_set(table, value, (void *)(table->count + 1));
    return (size_t)table_get(table, value);
}

/* Tokens go before names, since a name replaced inside one would leave the rest of it unrecognised.
 */
static const char *without_tokens_or_names(struct redactor *redactor, const char *text)
{
    struct list parts = {0};
    text = names_replaced(redactor->names, text, true);
    const char *pending = text;
    for (struct bytes token; (token = next_token(text, pending)).start;
         pending = token.start + token.size) {
        list_add(&parts,
                 names_replaced(redactor->names,
                                text_slice(pending, (size_t)(token.start - pending)), false));
        list_add(&parts, format("token%zu",
                                number_in(&redactor->tokens, text_slice(token.start, token.size))));
    }
    list_add(&parts, names_replaced(redactor->names, pending, false));
    return parts.count == 1 ? parts.items[0] : join(parts, "");
}

static const char *redact_text(const char *key, const char *text, void *context)
{
    struct redactor *redactor = context;
    if (is_one_of(key, KEYS_OF_FIXED_WORDS) && !next_token(text, text).start)
        return text;
    if (equal(key, "boot"))
        return format("boot%zu", number_in(&redactor->boots, text));
    if (is_one_of(key, "host user"))
        return alias_of(redactor->names, text);
    if (!table_get(&redactor->edited, text)) {
        /* The name of a variable is not the user's to choose. */
        size_t kept = equal(key, "env") ? strcspn(text, "=") + 1 : 0;
        const char *edited = without_tokens_or_names(redactor, text + kept);
        table_set(&redactor->edited, text, format("%.*s%s", (int)kept, text, edited));
    }
    return table_get(&redactor->edited, text);
}

/* A process can put its whole command line, or anything, in place of its name. */
static const char *name_alone(const char *argument, const struct table *programs)
{
    return table_get(programs, path_basename(argument)) && !contains(path_dirname(argument), " -")
               ? argument
               : text_slice(argument, strcspn(argument, " \t\n"));
}

static void drop_arguments(struct redactor *redactor, struct list *argv,
                           const struct table *programs)
{
    struct list kept = {0};
    if (!argv->count)
        return;
    list_add(&kept, name_alone(argv->items[0], programs));
    EACH (const char, argument, *argv)
        if (kept.count == 1 && starts_with(argument, PYTHONS_HELPER) &&
            !contains(argument, "spawn_main"))
            list_add(&kept, PYTHONS_HELPER);
    redactor->removals.arguments += argv->count > kept.count ? argv->count - kept.count : 0;
    *argv = kept;
}

/* Ours hold no others, but a trace that was edited may. */
static void drop_unlisted_variables(struct redactor *redactor, struct list *environment)
{
    static const char *const listed[] = {RECORDED_VARIABLES};
    struct list kept = {0};
    EACH (const char, entry, *environment)
        for (size_t i = 0; i < COUNT_OF(listed); i++)
            if (starts_with(entry, listed[i]) && entry[strlen(listed[i])] == '=')
                list_add(&kept, entry);
    redactor->removals.variables += environment->count - kept.count;
    *environment = kept;
}

static void drop_what_is_not_needed(struct redactor *redactor, struct trace *trace)
{
    struct table programs = {0};
    EACH (const struct event, event, trace->events)
        if (event->type == EVENT_START && (event->invoked_as || event->program))
            table_set(&programs, path_basename(or_else(event->invoked_as, event->program)), event);
    if (trace->run) {
        drop_arguments(redactor, &trace->run->argv, &programs);
        drop_unlisted_variables(redactor, &trace->run->env);
    }
    if (trace->check)
        drop_unlisted_variables(redactor, &trace->check->env);
    EACH (struct event, event, trace->events) {
        drop_arguments(redactor, &event->argv, &programs);
        drop_unlisted_variables(redactor, &event->env);
        if (event->uid)
            event->uid =
                STAND_IN_UID - 1 + (int64_t)number_in(&redactor->users, format("%ld", event->uid));
    }
}

static void redact_record(const struct record_type *type, void *record, void *redactor)
{
    record_edit_texts(type, record, redact_text, redactor);
}

struct removals redact(struct trace *trace, struct names *names)
{
    struct redactor redactor = {.names = names};
    drop_what_is_not_needed(&redactor, trace);
    trace_each_record(trace, redact_record, &redactor);
    trace->is_redacted = true;
    redactor.removals.tokens = redactor.tokens.count;
    return redactor.removals;
}
