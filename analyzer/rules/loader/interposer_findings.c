#include "rules/loader/interposer_findings.h"

#include <string.h>

#include "analysis/interposers.h"
#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "fixes/installers.h"

static LIST(const char) other_preloads(const struct facts *facts, const struct object *interposer)
{
    LIST(const char) others = {0};
    EACH (const char, entry, facts->search.preloads)
        if (!equal(path_basename(entry), path_basename(interposer->path)))
            list_add(&others, entry);
    return others;
}

static bool is_in_ld_preload(const struct facts *facts, const struct object *interposer)
{
    return other_preloads(facts, interposer).count < facts->search.preloads.count;
}

void add_interposer_evidence(const struct facts *facts, struct finding *finding,
                             const struct object *interposer)
{
    const struct file *file = interposer->requester.file;
    LIST(const char) ways = {0};
    LIST(const char) sources = {0};
    list_add(&ways, file->wraps_dlsym ? "wraps dlsym" : NULL);
    if (file->cuda_exports.count)
        list_add(&ways, format("defines %s", counted(file->cuda_exports.count, "CUDA function")));
    list_add(&ways, file->patches_cuda ? "may patch CUDA's functions in memory" : NULL);
    list_add(&sources, is_in_ld_preload(facts, interposer) ? "LD_PRELOAD" : NULL);
    list_add(&sources, system_preload_entry(facts, interposer) ? "/etc/ld.so.preload" : NULL);
    add_evidence(finding, "interposer",
                 format("%s, which %s", describe_file(file), join(ways, " and ")));
    add_evidence(finding, "loaded by", sources.count ? join(sources, " and ") : "the program");
}

static const char *sed_script_removing(const char *text)
{
    LIST(const char) pattern = {0};
    for (const char *byte = text; *byte; byte++)
        list_add(&pattern, format("%s%c", strchr("\\.[*^$:", *byte) ? "\\" : "", *byte));
    return format("s:%s::", join(pattern, ""));
}

struct fix fix_by_removing_interposer(const struct facts *facts, const struct object *interposer)
{
    const char *name = path_basename(interposer->path);
    const char *entry = system_preload_entry(facts, interposer);
    struct fix fix = {.summary = format("update %s, or run without it", name)};
    if (is_in_ld_preload(facts, interposer)) {
        LIST(const char) others = other_preloads(facts, interposer);
        list_add(&fix.settings,
                 NEW(struct setting, "LD_PRELOAD", others.count ? join(others, ":") : NULL));
    }
    if (entry) {
        fix.summary = format("ask the administrator to update %s; on your own machine, you can "
                             "remove it from /etc/ld.so.preload",
                             name);
        list_add(&fix.commands, format("%ssed -i.bak %s /etc/ld.so.preload", sudo_for(facts),
                                       shell_word(sed_script_removing(entry))));
        /* A container's copy of that file is usually mounted by the cluster. */
        fix.is_outside_the_image = true;
    }
    if (!fix.settings.count && !entry)
        fix.summary = format("update %s, or link the program without it", name);
    return fix;
}
