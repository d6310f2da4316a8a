#include "collect/disk_scan.h"

#include "base/arena.h"
#include "base/system.h"
#include "base/text.h"
#include "collect/hints.h"
#include "collect/install_dirs.h"
#include "collect/linking.h"
#include "collect/versions.h"
#include "elf/elf_file.h"
#include "elf/fatbin.h"
#include "host/host.h"
#include "host/loader_settings.h"
#include "nvidia/libraries.h"
#include "os/fs.h"
#include "os/mounts.h"
#include "trace/trace.h"

enum { MOST_BYSTANDERS = 64, GPU_CODE_MILLISECONDS = 5000 };

static bool is_first_time(struct survey *survey, const char *key)
{
    bool is_first = !table_get(&survey->looked_at, key);
    table_set(&survey->looked_at, key, key);
    return is_first;
}

/* Less the one variable in which the ranks of a job differ. */
static const char *setting_of(const struct event *start)
{
    struct list parts = {0};
    list_add(&parts, start->program);
    list_add(&parts, start->cwd);
    EACH (const char, entry, start->env)
        list_add(&parts, starts_with(entry, "CUDA_VISIBLE_DEVICES=") ? NULL : entry);
    return join(parts, "\n");
}

static const char *key_of(const struct clues *clues)
{
    struct list parts = {0};
    list_add(&parts, setting_of(clues->start));
    list_add(&parts, clues->last_lookup_error);
    list_add_all(&parts, clues->link_errors);
    list_add_all(&parts, clues->late_paths);
    EACH (const struct file, suspect, clues->suspects)
        list_add(&parts, suspect->path);
    /* Their addresses stand for the files, of which there may be hundreds. */
    uintptr_t files = 0;
    EACH (const struct file, file, clues->files)
        files = clues->has_ended ? 0 : files * 31 + (uintptr_t)file;
    return format("%lx %s", files, join(parts, "\n"));
}

static void want_gpu_code(struct survey *survey, const struct file *file)
{
    if (is_first_time(survey, format("code %s", file->path)))
        list_add(&survey->code_holders, file);
}

void survey_add_process(struct survey *survey, const struct clues *clues,
                        const struct python *python)
{
    survey->loader_may_have_given_up |= clues->saw_loader_give_up;
    if (clues->started_cuda && clues->had_a_call_fail)
        EACH (const struct file, file, clues->files)
            want_gpu_code(survey, file);
    survey->depth = clues->depth > survey->depth ? clues->depth : survey->depth;
    const char *library_path = variable_in(clues->start->env, "LD_LIBRARY_PATH");
    if (library_path && survey->bystanders.count < MOST_BYSTANDERS &&
        is_first_time(survey, library_path))
        list_add(&survey->bystanders, clues->start);
    /* The loader ends a process without a word when a lazily bound symbol is missing. */
    if (!clues->depth && (clues->has_ended || !clues->files.count))
        return;
    if (is_first_time(survey, key_of(clues)))
        list_add(&survey->clues, arena_copy(clues, sizeof *clues));
    if (python && is_first_time(survey, python->interpreter))
        list_add(&survey->pythons, python);
}

static void add_resolution(struct survey *survey, const struct file *file, const char *program,
                           struct list environment, const char *cwd)
{
    survey->inventory.wants_every_dependency = true;
    struct clues clues = {.start =
                              NEW(struct event, .program = program, .cwd = cwd, .env = environment),
                          .depth = DEPTH_DISK,
                          .has_ended = true};
    list_add(&clues.suspects, file);
    survey_add_process(survey, &clues, NULL);
}

void survey_add_unstarted_program(struct survey *survey, const char *program,
                                  struct list environment, const char *cwd)
{
    const struct file *file = inventory_add_file(&survey->inventory, program);
    if (!file || !list_has_text(file->needed, "libc.so.6"))
        return;
    list_add_once(&survey->unstarted_programs, file);
    add_resolution(survey, file, program, environment, cwd);
}

void survey_add_checked_file(struct survey *survey, const struct check *check,
                             bool must_have_all_symbols)
{
    survey->checked_file = inventory_add_file(&survey->inventory, check->file);
    if (!survey->checked_file)
        return;
    list_add(&survey->unstarted_programs, must_have_all_symbols ? survey->checked_file : NULL);
    add_resolution(survey, survey->checked_file, check->file, check->env, check->cwd);
}

static void add_search_paths(struct survey *survey, const struct event *start)
{
    struct inventory *inventory = &survey->inventory;
    struct search search = {
        .disk = &(struct disk){.host = &inventory->host},
        .program = start->program ? inventory_add_file(inventory, start->program) : NULL,
        .library_path = variable_in(start->env, "LD_LIBRARY_PATH"),
        .cwd = start->cwd};
    struct list preloads = preloads_in(variable_in(start->env, "LD_PRELOAD"));
    list_add_text_once(&inventory->working_folders, or_else(start->cwd, "/"));
    inventory_add_search_path(inventory, library_path_folders(&search));
    EACH (const char, preload, preloads) {
        inventory_add_name(inventory, preload);
        if (contains(preload, "/") && start->cwd)
            inventory_add_file(inventory, path_join(start->cwd, preload));
    }
}

static void add_hints_of(struct list *places, struct survey *survey, const struct file *file)
{
    if (!file || !is_first_time(survey, format("near %s", file->path)))
        return;
    struct search search = {.disk = &(struct disk){.host = &survey->inventory.host}};
    const struct file *behind_link = NEW(struct file, .path = or_else(file->real, file->path));
    struct list baked = baked_in_folders(&search, behind_link, or_else(file->runpath, file->rpath));
    add_places_near(places, file->path);
    if (!equal(file->path, behind_link->path))
        add_places_near(places, behind_link->path);
    EACH (const char, folder, baked)
        add_places_meant_by(places, folder);
}

static void add_likely_places(struct survey *survey)
{
    struct inventory *inventory = &survey->inventory;
    struct list places = {0};
    EACH (const struct python, python, survey->pythons)
        add_python_places(&places, python);
    EACH (const struct clues, clues, survey->clues) {
        const struct event *start = clues->start;
        EACH (const char, value, clues->late_paths)
            add_places_meant_by_variable(&places, value, start->cwd);
        EACH (const struct file, suspect, clues->suspects)
            add_hints_of(&places, survey, suspect);
        if (!is_first_time(survey, setting_of(start)))
            continue;
        add_environment_places(&places, start->env, start->cwd);
        add_places_meant_by_variable(&places, variable_in(start->env, "LD_LIBRARY_PATH"),
                                     start->cwd);
    }
    EACH (const struct file, file, inventory->files) {
        if (is_one_of(file->installer, "pip uv") && is_first_time(survey, file->package_root))
            add_site_packages_places(&places, file->package_root);
        /* Any CUDA library that was loaded may have a better copy. */
        if (family_of(file->path))
            inventory_add_name(inventory, soname_of(file));
        /* The kernel module's own libcuda may be there under its full version alone. */
        if (is_in_family(file->path, FAMILY_DRIVER))
            inventory_want(inventory, "libcuda.so.1");
    }
    /* A fix must not lose the driver, even if the run never came to load it. */
    inventory_add_name(inventory, "libcuda.so.1");
    inventory->host.configured_folders = read_configured_folders();
    list_add_all(&places, inventory->host.configured_folders);
    add_machine_places(&places);
    inventory_add_places(inventory, places);
}

static const char *loader_of(const struct survey *survey)
{
    const struct clues *first = list_at(&survey->clues, 0);
    if (!first || !first->start->program)
        return NULL;
    struct elf_file elf = elf_file_open(&(struct file){.path = first->start->program});
    elf_file_close(&elf);
    /* It will be run, and the events may be another user's: only the system's own will do. */
    bool is_the_systems = starts_with(elf.interpreter, "/") && library_is_glibcs(elf.interpreter) &&
                          is_one_of(path_folder(elf.interpreter), "/lib /lib64");
    return is_the_systems ? elf.interpreter : NULL;
}

static void search_the_disk(struct survey *survey)
{
    struct inventory *inventory = &survey->inventory;
    const char *loader = loader_of(survey);
    if (loader && may_run_its_programs())
        ask_the_loader(loader, &inventory->host);
    inventory_add_search_path(inventory, inventory->host.system_folders);
    EACH (const struct clues, clues, survey->clues)
        add_search_paths(survey, clues->start);
    EACH (const struct event, start, survey->bystanders)
        add_search_paths(survey, start);
    /* What the loader itself searched comes first, and is never cut short. */
    inventory_search(inventory);
    if (survey->depth == DEPTH_DISK) {
        limit_listing_time(true);
        add_likely_places(survey);
        inventory_search(inventory);
        if (limit_listing_time(false))
            list_add(&inventory->host.search_shortfalls, "the search of the disk ran out of time");
    }
    inventory_finish(inventory);
}

static void explain_error(struct survey *survey, struct linking *linking, const struct clues *clues,
                          const char *text)
{
    struct link_error error = parse_link_error(text);
    const char *path = error.needer ? path_join(clues->start->cwd, error.needer) : NULL;
    if (starts_with(path, "/"))
        linking_explain(linking, inventory_add_file(&survey->inventory, path), error);
}

static struct linking compare_symbols(struct survey *survey)
{
    struct linking linking = linking_open(survey->inventory.files);
    EACH (const struct clues, clues, survey->clues) {
        EACH (const char, text, clues->link_errors)
            explain_error(survey, &linking, clues, text);
        explain_error(survey, &linking, clues, clues->last_lookup_error);
        if (!clues->has_ended && survey->loader_may_have_given_up)
            linking_find_unresolved(&linking, clues->files);
    }
    EACH (const struct file, program, survey->unstarted_programs)
        linking_find_unresolved(&linking, linking_reach(&linking, program));
    struct list reach =
        survey->checked_file ? linking_reach(&linking, survey->checked_file) : (struct list){0};
    EACH (const struct file, file, reach)
        if (!family_of(file->path))
            want_gpu_code(survey, file);
    linking_find_gaps(&linking);
    survey->inventory.host.symbols_compared = !linking.ran_out_of_time;
    if (linking.ran_out_of_time)
        list_add(&survey->inventory.host.search_shortfalls, "comparing symbols ran out of time");
    linking_close(&linking);
    return linking;
}

/* A cold disk takes a while over a gigabyte of kernels, though only their headers are read. */
static void read_all_gpu_code(struct survey *survey)
{
    int64_t deadline = milliseconds_now() + GPU_CODE_MILLISECONDS;
    EACH (struct file, file, survey->code_holders) {
        if (milliseconds_now() < deadline)
            read_gpu_code(file);
        if (survey->checked_file && file->gpu_code.count && !file->ptx_version)
            read_compilers_cuda(file);
    }
}

static void write_all(FILE *out, const struct record_type *type, struct list records)
{
    EACH (const void, record, records)
        trace_write(out, type, record);
}

static struct list python_roots(const struct survey *survey)
{
    struct list roots = {0};
    EACH (const struct python, python, survey->pythons) {
        list_add_text_once(&roots, python->site_packages);
        list_add_text_once(&roots, python->prefix);
    }
    return roots;
}

void survey_write(struct survey *survey, FILE *out)
{
    struct inventory *inventory = &survey->inventory;
    inventory->host = read_host();
    EACH (const struct clues, clues, survey->clues)
        if (!clues->has_ended && survey->loader_may_have_given_up)
            survey->depth = DEPTH_DISK;
    if (survey->depth)
        search_the_disk(survey);
    bool is_thorough = survey->depth == DEPTH_DISK;
    struct linking linking = is_thorough ? compare_symbols(survey) : (struct linking){0};
    read_all_gpu_code(survey);
    struct list packages = describe_packages(&inventory->packages, inventory->files,
                                             python_roots(survey), is_thorough);
    struct list dead_mounts = mounts_guard_end();
    EACH (const char, mount, dead_mounts)
        list_add(&inventory->host.search_shortfalls, format("%s did not answer", mount));
    trace_write(out, &HOST_RECORD, &inventory->host);
    write_all(out, &FOLDER_RECORD, inventory->folders);
    write_all(out, &FILE_RECORD, inventory->files);
    write_all(out, &CACHE_RECORD, inventory->cache_entries);
    write_all(out, &PACKAGE_RECORD, packages);
    write_all(out, &GAP_RECORD, linking.gaps);
    write_all(out, &SYMBOL_RECORD, linking.symbols);
}
