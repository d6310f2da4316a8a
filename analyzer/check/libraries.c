/* The trials that the probe runs: the driver, the GPUs, and each library without and with one.
 * They share a process until one fails, so that a healthy machine starts CUDA only once. */
#include "check/trials.h"

#include <stdlib.h>

#include "base/arena.h"
#include "model/require_parse.h"
#include "nvidia/libraries.h"

enum { DEFAULT_MILLISECONDS = 30 * 1000 };

/* cuDNN comes last, since it uses the cuBLAS and NVRTC that a framework has loaded before it. */
static const struct {
    const char *title, *stem, *work;
} libraries[] = {
    {"runtime", "libcudart", "copy"},
    {"cuBLAS", "libcublas", "matmul"},
    {"NVRTC", "libnvrtc", NULL},
    {"cuDNN", "libcudnn", "convolution"},
};

static struct reply ask(struct checker *checker, const char *trial, const char *library,
                        int64_t number)
{
    struct list request = {0};
    list_add(&request, trial);
    list_add(&request, library);
    list_add(&request, format("%ld", number));
    return helper_ask(&checker->probe, request,
                      checker->time_limit ? checker->time_limit : DEFAULT_MILLISECONDS);
}

static bool reply_has_passed(struct reply reply)
{
    return equal(list_last(&reply.fields), "outcome=passed");
}

static struct reply ask_probe(struct checker *checker, const char *trial, const char *library,
                              int64_t number)
{
    struct list words = {0};
    list_add(&words, checker->probe_path);
    list_add(&words, "serve");
    if (!equal(trial, "load"))
        checker->announce(trial);
    if (checker->probe.pid)
        return ask(checker, trial, library, number);
    const char *error = helper_start(&checker->probe, words, NULL);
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
    struct list descriptions = values_of(reply, "gpu");
    EACH (char, description, descriptions) {
        struct gpu *gpu = NEW(struct gpu, .index = (int64_t)checker->results.gpus.count);
        char *rest = NULL;
        gpu->capability = strtoll(description, &rest, 10);
        gpu->memory = strtoll(rest, &rest, 10);
        gpu->name = *rest ? rest + 1 : NULL;
        list_add(&checker->results.gpus, gpu);
    }
}

/* Returns whether the first GPU can be worked on. */
static bool try_driver_and_gpus(struct checker *checker)
{
    const char *name = driver_name(checker);
    struct reply reply = ask_probe(checker, "driver", name, 0);
    int cuda = leading_number(variable_in(reply.fields, "cuda"));
    checker->driver_cuda = cuda > 0 ? cuda : 0;
    if (!has_passed(add_trial(checker, "driver", &checker->probe, reply))) {
        skip_trial(checker, "GPU", false, "needs the driver");
        return false;
    }
    /* A file's own RPATH may have led to it. */
    list_add(&checker->loaded, contains(name, "/") ? name : NULL);
    reply = ask_probe(checker, "GPU", name, 0);
    add_gpus(checker, reply);
    return has_passed(add_trial(checker, "GPU", &checker->probe, reply));
}

static const char *describe_absence(const struct checker *checker, struct choice choice)
{
    if (choice.elsewhere)
        return format("not on the search path; there is one in %s", path_dirname(choice.elsewhere));
    if (checker->sources.is_for_a_file && !checker->sources.files.count)
        return "not known, until the file can be loaded";
    return checker->sources.is_for_a_file   ? "not linked by the file"
           : checker->results.check->python ? "not installed in this environment"
                                            : "not installed";
}

static const struct trial *try_library(struct checker *checker, const char *title,
                                       struct choice choice)
{
    const struct gpu *gpu = list_at(&checker->results.gpus, 0);
    /* Trying for one that is out of reach has the rules say how to reach it. */
    if (choice.elsewhere && terms_name(checker->results.check->require, title))
        choice.name = path_basename(choice.elsewhere);
    if (!choice.name)
        return skip_trial(checker, title, true, describe_absence(checker, choice));
    struct reply reply =
        choice.companion ? ask_probe(checker, "load", choice.companion, 0) : (struct reply){0};
    if (!choice.companion || reply_has_passed(reply))
        reply = ask_probe(checker, title, choice.name,
                          equal(title, "cuDNN") ? checker->sources.is_for_a_file
                          : gpu                 ? gpu->capability
                                                : 0);
    const struct trial *trial = add_trial(checker, title, &checker->probe, reply);
    list_add(&checker->loaded, has_passed(trial) ? choice.companion : NULL);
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

void try_libraries(struct checker *checker)
{
    const struct check *check = checker->results.check;
    struct choice choices[COUNT_OF(libraries)];
    const struct trial *trials[COUNT_OF(libraries)];
    bool has_gpu = !check->no_gpu && try_driver_and_gpus(checker);
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        choices[i] = choose_library(&checker->sources, libraries[i].stem, libraries[i].title, check,
                                    checker->driver_cuda);
        trials[i] = try_library(checker, libraries[i].title, choices[i]);
    }
    for (size_t i = 0; !check->no_gpu && i < COUNT_OF(libraries); i++) {
        /* A driver that is too old refuses with or without a GPU, and is the first thing to fix. */
        bool is_too_new =
            checker->driver_cuda && choices[i].cuda_major > checker->driver_cuda / 1000;
        if (!libraries[i].work || !choices[i].name)
            continue;
        if (has_passed(trials[i]) && (has_gpu || is_too_new))
            add_trial(checker, libraries[i].work, &checker->probe,
                      ask_probe(checker, libraries[i].work, choices[i].name, 0));
        else
            skip_trial(checker, libraries[i].work, false,
                       format("needs %s", has_passed(trials[i]) ? "a GPU" : libraries[i].title));
    }
    end_probe(checker);
}
