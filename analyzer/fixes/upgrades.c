#include "fixes/upgrades.h"

#include "analysis/owners.h"
#include "base/arena.h"
#include "base/requirements.h"
#include "base/text.h"
#include "fixes/install_fixes.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "fixes/shadowing.h"
#include "nvidia/package_names.h"

/* An upgrade alone would overshoot what a framework pins. */
static struct fix upgrade(const struct inquiry *inquiry, const struct package *owner,
                          const struct lack *lack)
{
    struct fix fix = {.summary = format("upgrade %s", owner->name)};
    struct demand demand = strictest_demand(inquiry, owner->name);
    bool is_system = is_one_of(owner->installer, "dpkg rpm");
    if (demand.by && !is_system && !requirement_allows(demand.requirement, owner->version)) {
        fix.summary = format("install the %s that %s asks for", owner->name, demand.by->name);
        list_add(&fix.commands, install_command(inquiry, owner, demand.requirement));
        return fix;
    }
    /* The next major would have another soname. */
    int major = version_part(owner->version, 0);
    if (!is_system && family_of(lack->library->path) && major >= 0)
        list_add(&fix.commands,
                 install_command(
                     inquiry, owner,
                     lack->floor ? format("%s>=%s,<%d", owner->name, lack->floor, major + 1)
                                 : format("%s>%s,<%d", owner->name, owner->version, major + 1)));
    else
        list_add(&fix.commands, upgrade_command(inquiry, owner));
    if (is_system)
        fix.summary = format("%s, which may take a newer release of the system", fix.summary);
    else if (demand.by && contains(demand.requirement, "=="))
        fix.summary = format("%s, although %s pins this release", fix.summary, demand.by->name);
    return fix;
}

/* The wheel has to win over the old copy, which stays where it is. */
static struct fix install_beside(const struct inquiry *inquiry, const struct lack *lack)
{
    const char *name = soname_of(lack->library);
    struct need need = {
        .load = NEW(struct load, .name = name), .wanted = name, .asker = lack->needer};
    return fix_by_installing(inquiry, &need, (struct list){0});
}

void explain_age(const struct inquiry *inquiry, struct finding *finding, const struct lack *lack)
{
    const struct file *library = lack->library;
    const struct package *owner = library->differs_from_package ? NULL : owner_of(inquiry, library);
    const struct package *needers = owner_of(inquiry, lack->needer->file);
    add_evidence(finding, "loaded", describe_file(library));
    add_evidence(finding, "found by",
                 why_it_won(inquiry, (struct shadowing){library, {0}, lack->needer, NULL}));
    add_search_shortfalls(inquiry, finding);
    if (library_is_glibcs(soname_of(library))) {
        add_evidence(finding, "caution",
                     "another glibc on LD_LIBRARY_PATH would crash every program");
        finding->fix.summary =
            format("use a build of %s made for this system's glibc, or a newer system or image",
                   name_of_asker(inquiry, lack->needer));
        return;
    }
    bool is_nvidias = family_of(library->path) && family_of(library->path)->package;
    bool is_bundled = is_nvidias && owner && is_wheel(owner) && !family_of_package(owner->name);
    bool is_foreign =
        needers && target_of_package(inquiry, needers).where &&
        (!owner || !(equal(owner->root, needers->root) || is_in_environment(inquiry, owner->root)));
    if (is_nvidias && !is_bundled && (!owner || is_foreign))
        finding->fix = install_beside(inquiry, lack);
    else if (owner && !is_bundled)
        finding->fix = upgrade(inquiry, owner, lack);
    else if (library->package)
        list_add(&finding->fix.commands, (owner ? upgrade_command : reinstall_command)(
                                             inquiry, owner_of(inquiry, library)));
    if (!finding->fix.summary)
        finding->fix.summary =
            library->package ? format("%s %s", owner ? "upgrade" : "reinstall", library->package)
                             : format("replace %s with a newer release", library->path);
}
