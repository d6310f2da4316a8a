#include "packages/dpkg.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"
#include "os/fs.h"
#include "packages/file_manifest.h"
#include "packages/requirements.h"
#include "this_cpu.h"

#define DATABASE "/var/lib/dpkg"

enum { EXIT_STATUSES = 128 * 128 };

/* One installed package's paragraph of the status file. */
struct paragraph {
    const char *text, *name;
    struct package *package; /* once it goes into the trace */
};

/* Other packages' files for one path go to another. */
struct diversion {
    const char *to, *by;
};

struct database {
    struct list paragraphs, described;
    struct table diversions; /* by the path that packages list */
    /* By a path's last two bytes, which rule out nearly every listed path at a glance. */
    bool is_wanted_exit_status[EXIT_STATUSES];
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

static struct list read_status(void)
{
    struct list paragraphs = {0};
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

static size_t exit_status_of(const char *path, const char *end)
{
    return end - path < 2
               ? 0
               : ((unsigned char)end[-2] * 128U + (unsigned char)end[-1]) % EXIT_STATUSES;
}

static void want_exit_status(struct database *database, const char *path)
{
    database->is_wanted_exit_status[exit_status_of(path, path + strlen(path))] = true;
}

static void read_diversions(struct database *database)
{
    struct list lines = split(read_file(DATABASE "/diversions", NULL), "\n");
    for (size_t i = 0; i + 2 < lines.count; i += 3) {
        table_set(&database->diversions, lines.items[i],
                  NEW(struct diversion, lines.items[i + 1], lines.items[i + 2]));
        if (contains(lines.items[i], ".so") || contains(lines.items[i], "bin/"))
            want_exit_status(database, lines.items[i]);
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

static struct package *describe(struct database *database, struct paragraph *paragraph)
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
    list_add(&database->described, paragraph->package);
    return paragraph->package;
}

static void give_listed_files(struct database *database, struct paragraph *paragraph,
                              struct unowned *unowned)
{
    char *line = read_list(paragraph);
    for (char *end; line && (end = strchr(line, '\n')); line = end + 1) {
        if (!database->is_wanted_exit_status[exit_status_of(line, end)])
            continue;
        *end = '\0';
        struct list files = unowned_at(unowned, where_installed(database, paragraph, line));
        EACH (struct file, file, files)
            if (describe(database, paragraph))
                unowned_give(unowned, file, paragraph->package);
    }
}

static const char *leading_letters(const char *name)
{
    return text_slice(name, strspn(name, "abcdefghijklmnopqrstuvwxyz"));
}

/* Lists are read from the likeliest on, so that few are: libgomp1 has libgomp.so.1. */
static struct list by_likelihood(struct list paragraphs, struct list files)
{
    struct table stems = {0};
    EACH (const struct file, file, files)
        table_set(&stems, leading_letters(path_basename(owned_path(file))), file);
    struct list likely = {0};
    struct list libraries = {0};
    struct list others = {0};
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

/* The distribution's packages, apart from those for CUDA, hold nothing of NVIDIA's and nothing in
 * /usr/local or /opt. Such files often have no owner, and should not cost a reading of every list.
 */
static bool is_ordinary_file(const char *path)
{
    return !starts_with(path, "/usr/local/") && !starts_with(path, "/opt/") && !family_of(path) &&
           !starts_with(path_basename(path), "libnvidia-");
}

static bool is_ordinary_package(const struct paragraph *paragraph)
{
    const char *maintainer = field_of(paragraph->text, "Maintainer: ");
    return (contains(maintainer, "debian.") || contains(maintainer, "ubuntu.com")) &&
           !is_cuda_package(paragraph->name);
}

static void give_files(struct database *database, struct unowned *unowned)
{
    struct list ordinary = {0};
    EACH (const struct file, file, unowned->files)
        if (is_ordinary_file(owned_path(file)))
            list_add(&ordinary, file);
    struct list paragraphs = by_likelihood(database->paragraphs, unowned->files);
    EACH (struct paragraph, paragraph, paragraphs) {
        while (ordinary.count && ((const struct file *)list_last(&ordinary))->package)
            ordinary.count--;
        if (unowned->left && (ordinary.count || !is_ordinary_package(paragraph)))
            give_listed_files(database, paragraph, unowned);
    }
}

static struct list requirements_of(const struct paragraph *paragraph)
{
    struct list texts = split(field_of(paragraph->text, "Pre-Depends: "), ",");
    list_add_all(&texts, split(field_of(paragraph->text, "Depends: "), ","));
    struct list requirements = {0};
    EACH (const char, text, texts)
        list_add(&requirements, parse_system_requirement(text));
    return requirements;
}

static bool depends_on_cuda(const struct paragraph *paragraph)
{
    struct list words = split(field_of(paragraph->text, "Depends: "), ", ");
    EACH (const char, word, words)
        if (is_cuda_package(word))
            return true;
    return false;
}

static struct list libraries_of(const struct database *database, const struct paragraph *paragraph)
{
    struct list libraries = {0};
    for (char *rest = read_list(paragraph), *line; (line = strsep(&rest, "\n"));)
        if (*line == '/' && is_library_path(line))
            list_add(&libraries, where_installed(database, paragraph, line));
    return libraries;
}

static void describe_in_full(struct database *database, struct paragraph *paragraph)
{
    struct package *package = describe(database, paragraph);
    if (!package)
        return;
    struct list requirements = requirements_of(paragraph);
    EACH (const struct requirement, requirement, requirements)
        keep_requirement(&package->requires, requirement);
    if (is_cuda_package(paragraph->name))
        package->lost_files = lost_among(libraries_of(database, paragraph));
}

struct list ask_dpkg(struct unowned *unowned, bool is_thorough)
{
    if (!unowned->left)
        return (struct list){0};
    struct database database = {.paragraphs = read_status()};
    read_diversions(&database);
    EACH (const struct file, file, unowned->files)
        want_exit_status(&database, owned_path(file));
    give_files(&database, unowned);
    EACH (struct paragraph, paragraph, database.paragraphs)
        if (is_thorough &&
            (paragraph->package || is_cuda_package(paragraph->name) || depends_on_cuda(paragraph)))
            describe_in_full(&database, paragraph);
    return database.described;
}
