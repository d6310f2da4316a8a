#include "cli/check.h"

#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/exit_codes.h"
#include "base/messages.h"
#include "base/quote.h"
#include "base/text.h"
#include "check/helper.h"
#include "check/trials.h"
#include "cli/output.h"
#include "elf/elf_file.h"
#include "elf/program.h"
#include "launch/attempt.h"
#include "launch/supervise.h"
#include "loader/search.h"
#include "model/model.h"
#include "model/require_parse.h"
#include "obstacles.h"
#include "os/fs.h"
#include "store/embedded_files.h"
#include "store/state.h"
#include "store/traces.h"

static const char *events_dir;

/* Called between steps. NULL clears the line. */
static void announce(const char *trial)
{
    int interrupt = helper_interrupt();
    if (shows_progress())
        fprintf(stderr, "\r\033[K%s", trial && !interrupt ? format("checking: %s", trial) : "");
    if (interrupt) {
        state_remove_events(events_dir);
        end_by_signal(interrupt);
    }
}

static bool is_environment(const char *prefix)
{
    return exists(path_join(prefix, "pyvenv.cfg")) || exists(path_join(prefix, "conda-meta"));
}

/* An image activates one by PATH alone; and of two, PATH has the one that was activated last. */
static const char *active_python(void)
{
    const char *const prefixes[] = {getenv("VIRTUAL_ENV"), getenv("CONDA_PREFIX")};
    const char *on_path = or_else(find_on_path("python"), find_on_path("python3"));
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *python =
            *or_else(prefixes[i], "") ? path_join(prefixes[i], "bin/python") : NULL;
        if (python && exists(python) && (!first || equal(python, on_path)))
            first = python;
    }
    return first || !on_path || !is_environment(path_dirname(path_dirname(on_path))) ? first
                                                                                     : on_path;
}

/* Each of these returns NULL, or why the check cannot be made. */

static const char *choose_python(struct check *check, const struct options *options)
{
    const char *typed = options->python;
    const char *path = check->file ? NULL : active_python();
    if (typed)
        path = or_else(find_on_path(typed), typed);
    if (path && is_dir(path))
        path = path_join(path, "bin/python");
    if (typed && path && (access(path, X_OK) != 0 || is_dir(path)))
        return format("--python: %s is no interpreter that can be run, nor an environment with one",
                      shell_word(typed));
    /* Links are kept, since a virtual environment's interpreter is one. */
    check->python = path ? path_join(check->cwd, path) : NULL;
    return NULL;
}

static const char *choose_file(struct check *check, struct check_results *results,
                               const char *typed)
{
    const char *path = exists(typed) ? typed : find_on_path(typed);
    struct file file = {.path = path ? real_path(path) : NULL};
    if (!file.path)
        return format("cannot check %s: there is no such file", shell_word(typed));
    struct elf_file elf = elf_file_open(&file);
    const char *loader = elf.interpreter;
    GElf_Ehdr header;
    if (elf.elf && gelf_getehdr(elf.elf, &header) && header.e_type != ET_DYN &&
        header.e_type != ET_EXEC)
        file.problem = "it is neither a program nor a library";
    elf_file_close(&elf);
    if (file.problem)
        return format("cannot check %s: %s; to see how a command fares, run `cudawhy COMMAND`",
                      shell_word(typed), file.problem);
    if (contains(loader, "ld-musl"))
        return format("cannot check %s: %s", shell_word(typed), OBSTACLE_MUSL);
    if (loader && !exists(loader))
        return format("cannot check %s: its loader, %s, is not on this machine", shell_word(typed),
                      loader);
    /* $ORIGIN follows links for a program, and not for a library. */
    const char *dir = real_path(path_dirname(path_join(check->cwd, path)));
    check->file = loader || !dir ? file.path : path_join(dir, path_basename(path));
    results->file_is_a_program = loader != NULL;
    return NULL;
}

static const char *find_contradiction(const struct check *check)
{
    struct list terms = parse_terms(check->require);
    EACH (const struct term, term, terms) {
        enum subject_kind kind = term->subject->kind;
        if (check->no_gpu && !term->subject->title && kind != SUBJECT_CUDA)
            return format("'%s' cannot be checked with --no-gpu", term->text);
        if (kind == SUBJECT_FRAMEWORK && !check->python)
            return format("'%s' needs --python, or an active environment", term->text);
    }
    return NULL;
}

static const char *read_request(struct check *check, struct check_results *results,
                                const struct options *options)
{
    if (options->operand_count > 1)
        return "`check` takes one file; see `cudawhy check --help`";
    if (options->operand_count && options->python)
        return "`check` takes --python or a file, not both";
    const char *error =
        options->operand_count ? choose_file(check, results, options->operands[0]) : NULL;
    error = error ? error : choose_python(check, options);
    return error ? error : find_contradiction(check);
}

/* A program's DT_RPATH serves every library in it, as LD_LIBRARY_PATH then does in the probe. */
static void lend_rpath(const struct model *model)
{
    struct search search = search_of(model, model->checked);
    const struct file *program = search.program;
    struct list dirs = {0};
    if (program && !program->runpath)
        dirs = baked_in_dirs(&search, program, program->rpath);
    if (!dirs.count)
        return;
    list_add(&dirs, *or_else(search.library_path, "") ? search.library_path : NULL);
    setenv("LD_LIBRARY_PATH", join(dirs, ":"), 1);
}

/* The probe must try the copies that the file would get, so the search is replayed first. */
static struct list resolve_file(struct check_results results)
{
    struct check without_driver = *results.check;
    without_driver.no_gpu = true;
    results.check = &without_driver;
    const struct model *model = model_from_memory(
        collect_to_memory((struct streams){0}, (struct trace_source){.check = &results}));
    struct list paths = {0};
    if (!model)
        return paths;
    EACH (const struct object, object, model->checked->objects)
        list_add(&paths, object->path);
    if (results.file_is_a_program)
        lend_rpath(model);
    return paths;
}

static void run_trials(struct checker *checker)
{
    const struct check *check = checker->results.check;
    const char *conda = variable_in(check->env, "CONDA_PREFIX");
    helper_catch_interrupts();
    struct list modules = check->python ? find_frameworks(checker) : (struct list){0};
    checker->sources.is_for_a_file = check->file;
    if (check->file)
        checker->sources.files = resolve_file(checker->results);
    else if (!check->python && starts_with(conda, "/"))
        list_add(&checker->sources.dirs, path_join(conda, "lib"));
    try_libraries(checker);
    try_frameworks(checker, modules);
    announce(NULL);
}

int check_main(const struct options *options)
{
    struct check check = {.require = options->require,
                          .no_gpu = options->no_gpu,
                          .cwd = or_else(real_path("."), "/")};
    struct checker checker = {
        .results = {.check = &check}, .time_limit = options->time_limit, .announce = announce};
    struct attempt attempt;
    const char *error = read_request(&check, &checker.results, options);
    if (!error && (checker.probe_path = find_probe(&error)))
        error = attempt_prepare(&attempt, (char *[]){(char *)checker.probe_path, NULL});
    if (error || !checker.probe_path) {
        complain(error);
        return STATUS_BAD_INPUT;
    }
    check.env = attempt.run.env;
    events_dir = attempt.dir;
    if (options->output)
        attempt_choose_output(&attempt, options->output);
    run_trials(&checker);
    attempt_diagnose(&attempt, &checker.results);
    if (!attempt.report)
        return STATUS_BAD_INPUT;
    options->format->render_report(stdout, attempt.report,
                                   style_for(stdout, options, attempt.trace_path));
    attempt_tidy(&attempt);
    return finish_output(attempt.report->is_ok ? STATUS_NO_CAUSE : STATUS_CAUSE);
}
