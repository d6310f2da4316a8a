#include "collect/disk_scan.h"

#include "base/arena.h"
#include "base/hash.h"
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
#include "trace/write.h"

enum { MAX_BYSTANDERS = 64, GPU_CODE_MILLISECONDS = 5000 };

static bool is_first_time(struct disk_scan *disk_scan, const char *key)
{
    bool is_first = !table_get(&disk_scan->looked_at, key);
    table_set(&disk_scan->looked_at, key, key);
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

static const char *key_of(const struct process_summary *summary)
{
    struct list parts = {0};
    list_add(&parts, setting_of(summary->start));
    list_add(&parts, summary->last_lookup_error);
    list_add_all(&parts, summary->link_errors);
    list_add_all(&parts, summary->late_paths);
    EACH (const struct file, suspect, summary->suspects)
        list_add(&parts, suspect->path);
    /* There may be hundreds of files, so the key has a hash of their addresses. */
    uint64_t files = summary->has_ended
                         ? 0
                         : hash_bytes(0, summary->files.items,
                                      summary->files.count * sizeof *summary->files.items);
    return format("%lx %s", files, join(parts, "\n"));
}

static void want_gpu_code(struct disk_scan *disk_scan, const struct file *file)
{
    if (is_first_time(disk_scan, format("code %s", file->path)))
        list_add(&disk_scan->code_holders, file);
}

void disk_scan_add_process(struct disk_scan *disk_scan, const struct process_summary *summary,
                           const struct python *python)
{
    disk_scan->loader_may_have_given_up |= summary->saw_loader_give_up;
    if (summary->started_cuda && summary->had_a_call_fail)
        EACH (const struct file, file, summary->files)
            want_gpu_code(disk_scan, file);
    disk_scan->depth = summary->depth > disk_scan->depth ? summary->depth : disk_scan->depth;
    const char *library_path = variable_in(summary->start->env, "LD_LIBRARY_PATH");
    if (library_path && disk_scan->bystanders.count < MAX_BYSTANDERS &&
        is_first_time(disk_scan, library_path))
        list_add(&disk_scan->bystanders, summary->start);
    /* The loader ends a process without a word when a lazily bound symbol is missing. */
    if (!summary->depth && (summary->has_ended || !summary->files.count))
        return;
    if (is_first_time(disk_scan, key_of(summary)))
        list_add(&disk_scan->summary, arena_copy(summary, sizeof *summary));
    if (python && is_first_time(disk_scan, python->interpreter))
        list_add(&disk_scan->pythons, python);
}

static void add_resolution(struct disk_scan *disk_scan, const struct file *file,
                           const char *program, struct list environment, const char *cwd)
{
    disk_scan->inventory.wants_every_dependency = true;
    struct process_summary summary = {
        .start = NEW(struct event, .program = program, .cwd = cwd, .env = environment),
        .depth = DEPTH_DISK,
        .has_ended = true};
    list_add(&summary.suspects, file);
    disk_scan_add_process(disk_scan, &summary, NULL);
}

void disk_scan_add_unstarted_program(struct disk_scan *disk_scan, const char *program,
                                     struct list environment, const char *cwd)
{
    const struct file *file = inventory_add_file(&disk_scan->inventory, program);
    if (!file || !list_has_text(file->needed, "libc.so.6"))
        return;
    list_add_once(&disk_scan->unstarted_programs, file);
    add_resolution(disk_scan, file, program, environment, cwd);
}

void disk_scan_add_checked_file(struct disk_scan *disk_scan, const struct check *check,
                                bool must_have_all_symbols)
{
    disk_scan->checked_file = inventory_add_file(&disk_scan->inventory, check->file);
    if (!disk_scan->checked_file)
        return;
    list_add(&disk_scan->unstarted_programs,
             must_have_all_symbols ? disk_scan->checked_file : NULL);
    add_resolution(disk_scan, disk_scan->checked_file, check->file, check->env, check->cwd);
}

static void add_search_paths(struct disk_scan *disk_scan, const struct event *start)
{
    struct inventory *inventory = &disk_scan->inventory;
    struct search search = {
        .disk = &(struct disk){.host = &inventory->host},
        .program = start->program ? inventory_add_file(inventory, start->program) : NULL,
        .library_path = variable_in(start->env, "LD_LIBRARY_PATH"),
        .cwd = start->cwd};
    struct list preloads = preloads_in(variable_in(start->env, "LD_PRELOAD"));
    list_add_text_once(&inventory->working_dirs, or_else(start->cwd, "/"));
    inventory_add_search_path(inventory, library_path_dirs(&search));
    EACH (const char, preload, preloads) {
        inventory_add_name(inventory, preload);
        if (contains(preload, "/") && start->cwd)
            inventory_add_file(inventory, path_join(start->cwd, preload));
    }
}

static void add_hints_of(struct list *places, struct disk_scan *disk_scan, const struct file *file)
{
    if (!file || !is_first_time(disk_scan, format("near %s", file->path)))
        return;
    struct search search = {.disk = &(struct disk){.host = &disk_scan->inventory.host}};
    const struct file *behind_link = NEW(struct file, .path = or_else(file->real, file->path));
    struct list baked = baked_in_dirs(&search, behind_link, or_else(file->runpath, file->rpath));
    add_places_near(places, file->path);
    if (!equal(file->path, behind_link->path))
        add_places_near(places, behind_link->path);
    EACH (const char, dir, baked)
        add_places_meant_by(places, dir);
}

static void add_likely_places(struct disk_scan *disk_scan)
{
    struct inventory *inventory = &disk_scan->inventory;
    struct list places = {0};
    EACH (const struct python, python, disk_scan->pythons)
        add_python_places(&places, python);
    EACH (const struct process_summary, summary, disk_scan->summary) {
        const struct event *start = summary->start;
        EACH (const char, value, summary->late_paths)
            add_places_meant_by_variable(&places, value, start->cwd);
        EACH (const struct file, suspect, summary->suspects)
            add_hints_of(&places, disk_scan, suspect);
        if (!is_first_time(disk_scan, setting_of(start)))
            continue;
        add_environment_places(&places, start->env, start->cwd);
        add_places_meant_by_variable(&places, variable_in(start->env, "LD_LIBRARY_PATH"),
                                     start->cwd);
    }
    EACH (const struct file, file, inventory->files) {
        if (is_one_of(file->installer, "pip uv") && is_first_time(disk_scan, file->package_root))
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
    inventory->host.configured_dirs = read_configured_dirs();
    list_add_all(&places, inventory->host.configured_dirs);
    add_machine_places(&places);
    inventory_add_places(inventory, places);
}

static const char *loader_of(const struct disk_scan *disk_scan)
{
    const struct process_summary *first = list_at(&disk_scan->summary, 0);
    if (!first || !first->start->program)
        return NULL;
    struct elf_file elf = elf_file_open(&(struct file){.path = first->start->program});
    elf_file_close(&elf);
    /* It will be run, and the events may be another user's: only the system's own will do. */
    bool is_the_systems = starts_with(elf.interpreter, "/") && library_is_glibcs(elf.interpreter) &&
                          is_one_of(path_dirname(elf.interpreter), "/lib /lib64");
    return is_the_systems ? elf.interpreter : NULL;
}

static void search_the_disk(struct disk_scan *disk_scan)
{
    struct inventory *inventory = &disk_scan->inventory;
    const char *loader = loader_of(disk_scan);
    if (loader)
        ask_the_loader(loader, &inventory->host);
    inventory_add_search_path(inventory, inventory->host.system_dirs);
    EACH (const struct process_summary, summary, disk_scan->summary)
        add_search_paths(disk_scan, summary->start);
    EACH (const struct event, start, disk_scan->bystanders)
        add_search_paths(disk_scan, start);
    /* What the loader itself searched comes first, and is never cut short. */
    inventory_search(inventory);
    if (disk_scan->depth == DEPTH_DISK) {
        limit_listing_time(true);
        add_likely_places(disk_scan);
        inventory_search(inventory);
        if (limit_listing_time(false))
            list_add(&inventory->host.search_limits_hit, "the search of the disk ran out of time");
    }
    inventory_finish(inventory);
}

static void explain_error(struct disk_scan *disk_scan, struct linking *linking,
                          const struct process_summary *summary, const char *text)
{
    struct link_error error = parse_link_error(text);
    const char *path = error.dependent ? path_join(summary->start->cwd, error.dependent) : NULL;
    if (starts_with(path, "/"))
        linking_explain(linking, inventory_add_file(&disk_scan->inventory, path), error);
}

static struct linking compare_symbols(struct disk_scan *disk_scan)
{
    struct linking linking = linking_open(disk_scan->inventory.files);
    EACH (const struct process_summary, summary, disk_scan->summary) {
        EACH (const char, text, summary->link_errors)
            explain_error(disk_scan, &linking, summary, text);
        explain_error(disk_scan, &linking, summary, summary->last_lookup_error);
        if (!summary->has_ended && disk_scan->loader_may_have_given_up)
            linking_find_unresolved(&linking, summary->files);
    }
    EACH (const struct file, program, disk_scan->unstarted_programs)
        linking_find_unresolved(&linking, linking_reach(&linking, program));
    struct list reach = disk_scan->checked_file ? linking_reach(&linking, disk_scan->checked_file)
                                                : (struct list){0};
    EACH (const struct file, file, reach)
        if (!family_of(file->path))
            want_gpu_code(disk_scan, file);
    linking_find_missing_symbols(&linking);
    disk_scan->inventory.host.symbols_compared = !linking.ran_out_of_time;
    if (linking.ran_out_of_time)
        list_add(&disk_scan->inventory.host.search_limits_hit, "comparing symbols ran out of time");
    linking_close(&linking);
    return linking;
}

/* A cold disk takes a while over a gigabyte of kernels, though only their headers are read. */
static void read_all_gpu_code(struct disk_scan *disk_scan)
{
    int64_t deadline = milliseconds_now() + GPU_CODE_MILLISECONDS;
    EACH (struct file, file, disk_scan->code_holders) {
        if (milliseconds_now() < deadline)
            read_gpu_code(file);
        if (disk_scan->checked_file && file->gpu_code.count && !file->ptx_version)
            read_compilers_cuda(file);
    }
}

/* A file's dpkg or rpm package is found last, and may supply a version that its bytes did not. */
static void read_versions_from_system_packages(LIST(struct file) files)
{
    EACH (struct file, file, files) {
        if (!is_one_of(file->installer, "dpkg rpm") || !family_of(file->path) ||
            (file->version && file->cuda_major))
            continue;
        struct elf_file elf = elf_file_open(&(struct file){.path = file->path});
        read_version(file, &elf);
        elf_file_close(&elf);
    }
}

static void write_all(FILE *out, const struct record_type *type, struct list records)
{
    EACH (const void, record, records)
        trace_write(out, type, record);
}

static struct list python_roots(const struct disk_scan *disk_scan)
{
    struct list roots = {0};
    EACH (const struct python, python, disk_scan->pythons) {
        list_add_text_once(&roots, python->site_packages);
        list_add_text_once(&roots, python->prefix);
    }
    return roots;
}

void disk_scan_write(struct disk_scan *disk_scan, FILE *out)
{
    struct inventory *inventory = &disk_scan->inventory;
    inventory->host = read_host();
    EACH (const struct process_summary, summary, disk_scan->summary)
        if (!summary->has_ended && disk_scan->loader_may_have_given_up)
            disk_scan->depth = DEPTH_DISK;
    if (disk_scan->depth)
        search_the_disk(disk_scan);
    bool is_thorough = disk_scan->depth == DEPTH_DISK;
    struct linking linking = is_thorough ? compare_symbols(disk_scan) : (struct linking){0};
    read_all_gpu_code(disk_scan);
    struct list packages = describe_packages(&inventory->packages, inventory->files,
                                             python_roots(disk_scan), is_thorough);
    read_versions_from_system_packages(inventory->files);
    struct list dead_mounts = mounts_guard_end();
    EACH (const char, mount, dead_mounts)
        list_add(&inventory->host.search_limits_hit, format("%s did not answer", mount));
    trace_write(out, &HOST_RECORD, &inventory->host);
    write_all(out, &DIRECTORY_RECORD, inventory->dirs);
    write_all(out, &FILE_RECORD, inventory->files);
    write_all(out, &CACHE_RECORD, inventory->cache_entries);
    write_all(out, &PACKAGE_RECORD, packages);
    write_all(out, &MISSING_SYMBOL_RECORD, linking.gaps);
    write_all(out, &SYMBOL_RECORD, linking.symbols);
}
