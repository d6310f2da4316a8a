#include "packages/dpkg.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"
#include "nvidia/package_names.h"
#include "os/fs.h"
#include "packages/file_manifest.h"
#include "packages/owner_query.h"
#include "packages/requirements.h"
#include "this_cpu.h"

#define DATABASE "/var/lib/dpkg"

enum { SUFFIX_CODES = 128 * 128 };

/* One installed package's paragraph of the status file. */
struct paragraph {
    const char *text, *name;
    struct package *package; /* NULL until it is needed for the trace */
};

/* A dpkg diversion: the file of any package other than `by` is installed at `to` instead. */
struct diversion {
    const char *to, *by;
};

struct database {
    LIST(struct paragraph) paragraphs;
    LIST(struct package) packages;
    TABLE(struct diversion) diversions; /* by the path that packages list */
    /* Indexed by a path's last two bytes, which cheaply rules out nearly every listed path. */
    bool is_wanted_suffix[SUFFIX_CODES];
};

static const char *field_of(const char *paragraph, const char *key)
{
    for (const char *at = paragraph; (at = strstr(at, key)); at++) {
        if (at == paragraph || at[-1] == '\n') {
            const char *value = at + strlen(key);
            return text_slice(value, strcspn(value, "\n"));
        }
    }
    return NULL;
}

static LIST(struct paragraph) read_status(void)
{
    LIST(struct paragraph) paragraphs = {0};
    for (char *text = read_file(DATABASE "/status", NULL), *end; text; text = end) {
        if ((end = strstr(text, "\n\n")))
            *end++ = '\0';
        const char *name = field_of(text, "Package: ");
        const char *status = field_of(text, "Status: ");
        if (name && *name && !contains(name, "/") && !ends_with(status, "config-files") &&
            !ends_with(status, "not-installed"))
            list_add(&paragraphs, NEW(struct paragraph, .text = text, .name = name));
    }
    return paragraphs;
}

static size_t suffix_code(const char *path, const char *end)
{
    return end - path < 2 ? 0
                          : ((unsigned char)end[-2] * 128U + (unsigned char)end[-1]) % SUFFIX_CODES;
}

static void want_suffix(struct database *database, const char *path)
{
    database->is_wanted_suffix[suffix_code(path, path + strlen(path))] = true;
}

static void read_diversions(struct database *database)
{
    LIST(const char) lines = split(read_file(DATABASE "/diversions", NULL), "\n");
    for (size_t i = 0; i + 2 < lines.count; i += 3) {
        table_set(&database->diversions, lines.items[i],
                  NEW(struct diversion, lines.items[i + 1], lines.items[i + 2]));
        if (contains(lines.items[i], ".so") || contains(lines.items[i], "bin/"))
            want_suffix(database, lines.items[i]);
    }
}

static const char *architecture_of(const struct paragraph *paragraph)
{
    return or_else(field_of(paragraph->text, "Architecture: "), "all");
}

static char *read_list(const struct paragraph *paragraph)
{
    bool has_suffix = contains(paragraph->text, "\nMulti-Arch: same");
    return read_file(format(DATABASE "/info/%s%s%s.list", paragraph->name, has_suffix ? ":" : "",
                            has_suffix ? architecture_of(paragraph) : ""),
                     NULL);
}

static const char *where_installed(const struct database *database,
                                   const struct paragraph *paragraph, const char *listed)
{
    const struct diversion *diversion = table_get(&database->diversions, listed);
    return diversion && !equal(diversion->by, paragraph->name) ? diversion->to : listed;
}

static struct package *package_record(struct database *database, struct paragraph *paragraph)
{
    if (paragraph->package)
        return paragraph->package;
    const char *architecture = architecture_of(paragraph);
    bool is_native = is_one_of(architecture, ELF_MACHINE == EM_AARCH64 ? "all arm64" : "all amd64");
    const char *version = without_epoch(or_else(field_of(paragraph->text, "Version: "), ""));
    if (!*version)
        return NULL;
    paragraph->package =
        NEW(struct package,
            .name = is_native ? paragraph->name : format("%s:%s", paragraph->name, architecture),
            .version = version, .installer = "dpkg", .root = "/");
    list_add(&database->packages, paragraph->package);
    return paragraph->package;
}

static void assign_listed_files(struct database *database, struct paragraph *paragraph,
                                struct owner_query *query)
{
    char *line = read_list(paragraph);
    for (char *end; line && (end = strchr(line, '\n')); line = end + 1) {
        if (!database->is_wanted_suffix[suffix_code(line, end)])
            continue;
        *end = '\0';
        LIST(struct file) files =
            owner_query_match(query, where_installed(database, paragraph, line));
        EACH (struct file, file, files)
            if (package_record(database, paragraph))
                owner_query_set_owner(query, file, paragraph->package);
    }
}

static const char *leading_letters(const char *name)
{
    return text_slice(name, strspn(name, "abcdefghijklmnopqrstuvwxyz"));
}

/* Puts the likeliest owners first, judged by name (libgomp1 owns libgomp.so.1), so that few file
 * lists have to be read. */
static LIST(struct paragraph) sort_by_likelihood(LIST(struct paragraph) paragraphs,
                                                 LIST(struct file) files)
{
    TABLE(struct file) stems = {0};
    EACH (const struct file, file, files)
        table_set(&stems, leading_letters(path_basename(owner_query_path(file))), file);
    LIST(struct paragraph) likely = {0};
    LIST(struct paragraph) libraries = {0};
    LIST(struct paragraph) others = {0};
    EACH (const struct paragraph, paragraph, paragraphs) {
        const char *stem = leading_letters(paragraph->name);
        bool is_likely = table_get(&stems, stem) || is_cuda_package(paragraph->name) ||
                         is_one_of(stem, "libc zlib libssl libpython coreutils");
        list_add(is_likely ? &likely : starts_with(stem, "lib") ? &libraries : &others, paragraph);
    }
    list_add_all(&likely, libraries);
    list_add_all(&likely, others);
    return likely;
}

/* Apart from its CUDA packages, a distribution ships no NVIDIA library and nothing in /usr/local or
 * /opt. Such files often have no owner, and searching for one must not read every file list. */
static bool may_be_distribution_file(const char *path)
{
    return !starts_with(path, "/usr/local/") && !starts_with(path, "/opt/") && !family_of(path) &&
           !starts_with(path_basename(path), "libnvidia-");
}

static bool is_distribution_package(const struct paragraph *paragraph)
{
    const char *maintainer = field_of(paragraph->text, "Maintainer: ");
    return (contains(maintainer, "debian.") || contains(maintainer, "ubuntu.com")) &&
           !is_cuda_package(paragraph->name);
}

static void assign_files(struct database *database, struct owner_query *query)
{
    LIST(struct file) distribution_files = {0};
    EACH (const struct file, file, query->files)
        if (may_be_distribution_file(owner_query_path(file)))
            list_add(&distribution_files, file);
    LIST(struct paragraph) paragraphs = sort_by_likelihood(database->paragraphs, query->files);
    EACH (struct paragraph, paragraph, paragraphs) {
        while (distribution_files.count &&
               ((const struct file *)list_last(&distribution_files))->package)
            distribution_files.count--;
        if (query->unresolved_count &&
            (distribution_files.count || !is_distribution_package(paragraph)))
            assign_listed_files(database, paragraph, query);
    }
}

static LIST(struct requirement) requirements_of(const struct paragraph *paragraph)
{
    LIST(const char) texts = split(field_of(paragraph->text, "Pre-Depends: "), ",");
    list_add_all(&texts, split(field_of(paragraph->text, "Depends: "), ","));
    LIST(struct requirement) requirements = {0};
    EACH (const char, text, texts)
        list_add(&requirements, parse_system_requirement(text));
    return requirements;
}

static bool depends_on_cuda(const struct paragraph *paragraph)
{
    LIST(const char) words = split(field_of(paragraph->text, "Depends: "), ", ");
    EACH (const char, word, words)
        if (is_cuda_package(word))
            return true;
    return false;
}

static LIST(const char) libraries_of(const struct database *database,
                                     const struct paragraph *paragraph)
{
    LIST(const char) libraries = {0};
    for (char *rest = read_list(paragraph), *line; (line = strsep(&rest, "\n"));)
        if (*line == '/' && is_library_path(line))
            list_add(&libraries, where_installed(database, paragraph, line));
    return libraries;
}

static void add_details(struct database *database, struct paragraph *paragraph)
{
    struct package *package = package_record(database, paragraph);
    if (!package)
        return;
    LIST(struct requirement) requirements = requirements_of(paragraph);
    EACH (const struct requirement, requirement, requirements)
        keep_requirement(&package->requires, requirement);
    if (is_cuda_package(paragraph->name))
        package->lost_files = missing_files_among(libraries_of(database, paragraph));
}

LIST(struct package) query_dpkg(struct owner_query *query, bool is_thorough)
{
    if (!query->unresolved_count)
        return EMPTY_LIST;
    struct database database = {.paragraphs = read_status()};
    read_diversions(&database);
    EACH (const struct file, file, query->files)
        want_suffix(&database, owner_query_path(file));
    assign_files(&database, query);
    EACH (struct paragraph, paragraph, database.paragraphs)
        if (is_thorough &&
            (paragraph->package || is_cuda_package(paragraph->name) || depends_on_cuda(paragraph)))
            add_details(&database, paragraph);
    return database.packages;
}
