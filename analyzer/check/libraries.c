/* The trials that the probe runs: the driver, the GPUs, and each library without and with one.
 * They share a process until one fails, so that a healthy machine starts CUDA only once. */
#include "check/trials.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/text.h"
#include "check/choices.h"
#include "check/helper.h"
#include "model/require_parse.h"
#include "nvidia/libraries.h"

enum { DEFAULT_TIMEOUT_MS = 30 * 1000 };

/* The copy of a library that was chosen, and how its trial without a GPU went. */
struct tried_library {
    const struct family *family;
    struct choice choice;
    const struct trial *trial;
};

static struct reply ask(struct checker *checker, const char *trial, const char *library,
                        int64_t number)
{
    LIST(const char) request = {0};
    list_add(&request, trial);
    list_add(&request, library);
    list_add(&request, format("%ld", number));
    return helper_ask(&checker->probe, request,
                      checker->time_limit ? checker->time_limit : DEFAULT_TIMEOUT_MS);
}

static bool reply_has_passed(struct reply reply)
{
    return equal(list_last(&reply.fields), "outcome=passed");
}

static struct reply ask_probe(struct checker *checker, const char *trial, const char *library,
                              int64_t number)
{
    LIST(const char) argv = {0};
    list_add(&argv, checker->probe_path);
    list_add(&argv, "serve");
    if (checker->probe.process.pid)
        return ask(checker, trial, library, number);
    const char *error = helper_start(&checker->probe, argv, NULL);
    if (error)
        return reply_of_failure(error);
    EACH (const char, name, checker->loaded) {
        struct reply reply = ask(checker, "load", name, 0);
        if (!reply_has_passed(reply))
            return reply;
    }
    return ask(checker, trial, library, number);
}

static const char *driver_name(const struct checker *checker)
{
    EACH (const char, path, checker->sources.files)
        if (is_in_family(path, FAMILY_DRIVER))
            return path;
    return "libcuda.so.1";
}

static void add_gpus(struct checker *checker, struct reply reply)
{
    LIST(const char) descriptions = values_of(reply, "gpu");
    EACH (char, description, descriptions) {
        struct gpu *gpu = NEW(struct gpu, .index = (int64_t)checker->results.gpus.count);
        char *rest = NULL;
        gpu->capability = strtoll(description, &rest, 10);
        gpu->memory = strtoll(rest, &rest, 10);
        gpu->name = *rest ? rest + 1 : NULL;
        list_add(&checker->results.gpus, gpu);
    }
}

/* Returns whether the first GPU is usable. */
static bool try_driver_and_gpus(struct checker *checker)
{
    const char *name = driver_name(checker);
    checker->announce("driver");
    struct reply reply = ask_probe(checker, "driver", name, 0);
    int cuda = leading_number(variable_in(reply.fields, "cuda"));
    checker->driver_cuda = cuda > 0 ? cuda : 0;
    if (!has_passed(add_trial(checker, "driver", &checker->probe, reply))) {
        skip_trial(checker, "GPU", false, "needs the driver");
        return false;
    }
    /* A path comes from the checked file's RPATH, so a restarted probe would not find it by name.
     */
    list_add(&checker->loaded, contains(name, "/") ? name : NULL);
    checker->announce("GPU");
    reply = ask_probe(checker, "GPU", name, 0);
    add_gpus(checker, reply);
    return has_passed(add_trial(checker, "GPU", &checker->probe, reply));
}

static const char *describe_absence(const struct checker *checker, struct choice choice)
{
    if (choice.elsewhere)
        return format("not on the search path; there is one in %s", path_dirname(choice.elsewhere));
    if (checker->sources.is_for_a_file && !checker->sources.files.count)
        return "unknown until the file can be loaded";
    return checker->sources.is_for_a_file   ? "not linked by the file"
           : checker->results.check->python ? "not installed in this environment"
                                            : "not installed";
}

static const struct trial *try_library(struct checker *checker, const struct family *family,
                                       struct choice choice)
{
    const char *title = family_check_title(family);
    const struct gpu *gpu = list_at(&checker->results.gpus, 0);
    /* Load a required library even if it is off the search path: the rules then explain the
     * failed load, and say how to make the library reachable. */
    if (choice.elsewhere && terms_name(checker->results.check->require, title))
        choice.name = path_basename(choice.elsewhere);
    if (!choice.name)
        return skip_trial(checker, title, true, describe_absence(checker, choice));
    checker->announce(title);
    struct reply reply = choice.prerequisite ? ask_probe(checker, "load", choice.prerequisite, 0)
                                             : (struct reply){0};
    if (!choice.prerequisite || reply_has_passed(reply))
        reply = ask_probe(checker, or_else(family->check.trial, "library"), choice.name,
                          family->id == FAMILY_CUDNN ? checker->sources.is_for_a_file
                          : gpu                      ? gpu->capability
                                                     : 0);
    const struct trial *trial = add_trial(checker, title, &checker->probe, reply);
    list_add(&checker->loaded, has_passed(trial) ? choice.prerequisite : NULL);
    list_add(&checker->loaded, has_passed(trial) ? choice.name : NULL);
    return trial;
}

static void end_probe(struct checker *checker)
{
    struct trial *last = NULL;
    EACH (struct trial, trial, checker->results.trials)
        last = trial->pid ? trial : last;
    end_helper(&checker->probe, last, false);
}

static void try_on_gpu(struct checker *checker, const struct tried_library *library, bool has_gpu)
{
    const char *name = library->family->check.gpu_trial;
    if (!name || !library->choice.name)
        return;
    /* A driver that is too old refuses with or without a GPU, and is the first thing to fix. */
    bool is_too_new =
        checker->driver_cuda && library->choice.cuda_major > checker->driver_cuda / 1000;
    if (!has_passed(library->trial)) {
        skip_trial(checker, name, false, format("needs %s", family_check_title(library->family)));
    } else if (!has_gpu && !is_too_new) {
        skip_trial(checker, name, false, "needs a GPU");
    } else {
        checker->announce(name);
        add_trial(checker, name, &checker->probe,
                  ask_probe(checker, name, library->choice.name, 0));
    }
}

void try_libraries(struct checker *checker)
{
    const struct check *check = checker->results.check;
    LIST(const struct family) families = checked_families();
    LIST(const struct tried_library) libraries = {0};
    bool has_gpu = !check->no_gpu && try_driver_and_gpus(checker);
    EACH (const struct family, family, families) {
        struct choice choice =
            choose_library(&checker->sources, family, check, checker->driver_cuda);
        list_add(&libraries,
                 NEW(struct tried_library, family, choice, try_library(checker, family, choice)));
    }
    if (!check->no_gpu)
        EACH (const struct tried_library, library, libraries)
            try_on_gpu(checker, library, has_gpu);
    end_probe(checker);
}
