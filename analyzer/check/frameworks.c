/* The trials that the user's Python runs: each framework in a process of its own. */
#include "check/trials.h"

#include "base/embed.h"
#include "base/text.h"
#include "check/helper.h"
#include "model/require_parse.h"
#include "nvidia/frameworks.h"
#include "nvidia/subjects.h"

EMBED_TEXT(FRAMEWORKS_SCRIPT, "analyzer/probe/frameworks.py");
extern const char FRAMEWORKS_SCRIPT[];

/* A first import from a network disk takes minutes. */
enum { DEFAULT_TIMEOUT_MS = 180 * 1000 };

static void add_field(LIST(const char) *request, const char *key, const char *value)
{
    list_add(request, value ? format("%s=%s", key, value) : NULL);
}

static void add_fields(LIST(const char) *request, const char *key, const char *values)
{
    LIST(const char) each = split(values, " ");
    EACH (const char, value, each)
        add_field(request, key, value);
}

static LIST(const char) request_to_find(void)
{
    LIST(const char) request = {0};
    for (const struct framework *framework = NULL; (framework = next_framework(framework));) {
        add_field(&request, "module", framework->module);
        add_fields(&request, "bundled_dir", framework->bundled_dirs);
    }
    return request;
}

static LIST(const char) request_to_try(const struct framework *framework)
{
    LIST(const char) request = {0};
    if (framework->preallocation.variable)
        add_field(
            &request, "setting",
            format("%s=%s", framework->preallocation.variable, framework->preallocation.value));
    add_fields(&request, "setting", framework->trial.settings);
    add_field(&request, "code", framework->trial.code);
    return request;
}

static struct reply run_script(const struct checker *checker, struct helper *python,
                               const char *argument, LIST(const char) request)
{
    list_add(&request, "");
    LIST(const char) argv = {0};
    list_add(&argv, checker->results.check->python);
    list_add(&argv, "-");
    list_add(&argv, argument);
    list_add(&argv, checker->results.check->no_gpu ? "no-gpu" : NULL);
    const char *error = helper_start(python, argv, FRAMEWORKS_SCRIPT);
    return error ? reply_of_failure(error)
                 : helper_ask(python, request,
                              checker->time_limit ? checker->time_limit : DEFAULT_TIMEOUT_MS);
}

LIST(const char) find_frameworks(struct checker *checker)
{
    struct helper python = {0};
    checker->announce("Python");
    struct reply reply = run_script(checker, &python, "find", request_to_find());
    struct trial *trial = add_trial(checker, "Python", &python, reply);
    LIST(const char) modules = values_of(reply, "framework");
    end_helper(&python, trial, false);
    trial->path = checker->results.check->python;
    if (has_passed(trial) && !modules.count)
        trial->detail = "no supported framework is installed";
    checker->sources.dirs = values_of(reply, "directory");
    return modules;
}

void try_frameworks(struct checker *checker, LIST(const char) modules)
{
    LIST(const struct term) terms = parse_terms(checker->results.check->require);
    LIST(const struct subject) required = {0};
    EACH (const struct term, term, terms)
        if (term->subject->kind == SUBJECT_FRAMEWORK)
            list_add_once(&required, term->subject);
    EACH (const char, module, modules) {
        const struct subject *subject = subject_named(module);
        struct helper python = {0};
        if (!subject || !subject->framework || (required.count && !list_has(required, subject)))
            continue;
        checker->announce(subject->title);
        struct trial *trial =
            add_trial(checker, subject->title, &python,
                      run_script(checker, &python, module, request_to_try(subject->framework)));
        trial->is_framework = true;
        end_helper(&python, trial, false);
    }
    EACH (const struct subject, subject, required)
        if (!list_has_text(modules, subject->name))
            skip_trial(checker, subject->title, true, "not installed in this environment")
                ->is_framework = true;
}
