#include "rules/loader/unmet_import.h"

#include "analysis/releases.h"
#include "analysis/unmet_imports.h"
#include "base/demangle.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "fixes/shadowing.h"
#include "fixes/upgrades.h"
#include "loader/disk.h"
#include "nvidia/libraries.h"

static const char *describe_import(const struct unmet_import *unmet)
{
    if (unmet->min_version)
        return format("%d.%d or newer", version_part(unmet->min_version, 0),
                      version_part(unmet->min_version, 1) > 0 ? version_part(unmet->min_version, 1)
                                                              : 0);
    return unmet->symbol ? demangled(unmet->symbol)
                         : format("version %s", or_else(unmet->version, "?"));
}

/* Symbol versions and NVIDIA's libraries only gain symbols. Other libraries also remove them. */
static bool is_surely_older(const struct unmet_import *unmet)
{
    return unmet->version || family_of(unmet->library->path);
}

/* Two parts of one library that do not link are from different releases, whatever their versions.
 */
static enum finding_code code_for(const struct unmet_import *unmet, bool did_link,
                                  bool has_better_copy)
{
    const struct file *dependent = unmet->dependent->file;
    if (!did_link && must_match_its_family(dependent) && must_match_its_family(unmet->library) &&
        family_of(dependent->path) == family_of(unmet->library->path))
        return CODE_SUBLIBRARY_MISMATCH;
    return has_better_copy ? CODE_LIBRARY_SHADOWED : CODE_LIBRARY_TOO_OLD;
}

struct finding *report_unmet_import(const struct facts *facts, const struct unmet_import *unmet,
                                    const struct failed_load *failed, enum severity severity,
                                    struct event_time when)
{
    LIST(const struct file) better = better_copies(facts, unmet);
    const struct file *library = unmet->library;
    const char *who =
        unmet->requirer ? unmet->requirer : name_of_requester(facts, unmet->dependent);
    const char *name = title_of(library);
    const char *version = or_else(unmet->loaded_version, library->version);
    const char *which = version ? format("%s %s", name, version) : name;
    const char *problem =
        unmet->min_version
            ? format("%s requires %s %s, but", who, name, describe_import(unmet))
            : format("%s needs %s, which %s does not have", who, describe_import(unmet), which);
    const char *summary =
        unmet->min_version ? format(better.count ? "%s %s was loaded instead of a usable copy"
                                                 : "%s only %s is installed",
                                    problem, or_else(version, "an older one"))
        : better.count
            ? format("the wrong copy of %s was loaded: %s needs %s, which this copy does not have",
                     name, who, describe_import(unmet))
            : format("%s: it is %s", problem,
                     is_surely_older(unmet) ? "too old"
                                            : "a different version, probably an older one");
    struct finding *finding =
        new_finding(facts, code_for(unmet, !failed, better.count), severity, when, summary);
    finding->library = soname_of(library);
    finding->suspect = (struct suspect){.file = library, .min_version = unmet->min_version};
    if (unmet->dependent->file != library)
        add_evidence(finding, "needed by", describe_file(unmet->dependent->file));
    add_evidence(finding, "requires", unmet->requirement);
    if (better.count)
        explain_shadowing(facts, finding,
                          (struct shadowing){library, better, unmet->dependent, failed});
    else
        add_upgrade_advice(facts, finding, unmet);
    return finding;
}
