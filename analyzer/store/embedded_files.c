#include "store/embedded_files.h"

#include <libelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "elf/elf_file.h"
#include "events.h"
#include "os/fs.h"
#include "probe_protocol.h"
#include "store/path_trust.h"
#include "store/unpack.h"

/* From embedded.S. */
extern const struct bytes EMBEDDED_SHIM, EMBEDDED_PROBE;

#define BUILD_ID ".note.gnu.build-id"

/* Compares build ids, which stripping does not change. */
static bool is_same_build(const struct elf_file *installed, struct bytes embedded)
{
    struct elf_file own = {.elf = elf_memory((char *)embedded.start, embedded.size),
                           .descriptor = -1};
    struct bytes ours = elf_file_section(&own, BUILD_ID);
    struct bytes theirs = elf_file_section(installed, BUILD_ID);
    bool is_same =
        ours.size && ours.size == theirs.size && memcmp(ours.start, theirs.start, ours.size) == 0;
    elf_file_close(&own);
    return is_same;
}

/* Checked in advance, since the loader would print its error to the traced program's stderr. */
static const char *problem_with(const char *path, struct bytes embedded)
{
    struct file file = {.path = path};
    struct elf_file elf = elf_file_open(&file);
    const char *problem = file.problem ? file.problem : why_not_executable(elf.descriptor);
    if (!problem && !is_same_build(&elf, embedded))
        problem = "it is from another build of cudawhy";
    elf_file_close(&elf);
    return problem;
}

/* Looks beside the program and in ../lib. Adds to `reasons` why each file there was rejected. */
static const char *find_installed(const char *name, struct bytes embedded, int access_needed,
                                  LIST(const char) *reasons)
{
    const char *program = link_target("/proc/self/exe");
    struct stat own;
    if (!starts_with(program, "/") || stat("/proc/self/exe", &own) != 0)
        return NULL;
    const char *dir = path_dirname(program);
    LIST(const char) paths = {0};
    list_add(&paths, path_join(dir, name));
    list_add_text_once(&paths, path_join(path_join(path_dirname(dir), "lib"), name));
    EACH (const char, path, paths) {
        if (!exists(path))
            continue;
        /* Anyone can put a file beside a program that was copied to /tmp. */
        const char *problem = check_path_trust(path, own.st_uid).problem;
        problem = problem ? problem : problem_with(path, embedded);
        if (!problem && access(path, access_needed) != 0)
            problem = "it is not executable";
        if (!problem)
            return path;
        list_add(reasons, format("%s cannot be loaded: %s", path, problem));
    }
    return NULL;
}

static const char *find_or_unpack(const char *name, struct bytes embedded, bool is_preloaded,
                                  const char **error)
{
    LIST(const char) reasons = {0};
    const char *reason = NULL;
    const char *path = find_installed(name, embedded, is_preloaded ? R_OK : X_OK, &reasons);
    if (!path)
        path = unpack_file(name, embedded, &reason);
    else if (is_preloaded && !is_valid_in_preload(path))
        path = unpack_link(path, &reason);
    list_add(&reasons, reason);
    if (!path)
        *error = join(reasons, "; ");
    return path;
}

const char *find_shim(const char **error)
{
    return find_or_unpack(SHIM_NAME, EMBEDDED_SHIM, true, error);
}

const char *find_probe(const char **error)
{
    return find_or_unpack(PROBE_NAME, EMBEDDED_PROBE, false, error);
}
