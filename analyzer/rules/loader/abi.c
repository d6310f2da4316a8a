#include "rules/loader/abi.h"

#include <string.h>

#include "analysis/candidates.h"
#include "analysis/owners.h"
#include "base/demangle.h"
#include "base/requirements.h"
#include "base/text.h"
#include "fixes/install_fixes.h"
#include "fixes/installers.h"

static bool is_pythons_symbol(const char *symbol)
{
    return starts_with(symbol, "Py") || starts_with(symbol, "_Py");
}

bool is_another_build(const struct inquiry *inquiry, const struct lack *lack)
{
    const struct package *provider = owner_of(inquiry, lack->library);
    const char *unmet = unmet_requirement(owner_of(inquiry, lack->needer->file), provider);
    if (family_of(lack->needer->file->path) || (lack->library && family_of(lack->library->path)))
        return false;
    if (unmet && compare_versions(provider->version, requirement_floor(unmet), ALL_PARTS) > 0)
        return true;
    /* A versioned symbol belongs to a stable interface, which only grows. */
    return !lack->version && (starts_with(lack->symbol, "_Z") || is_pythons_symbol(lack->symbol));
}

static const char *difference_in(const struct symbol *record)
{
    if (!record || !record->similar)
        return NULL;
    if (contains(record->name, "cxx11") != contains(record->similar, "cxx11"))
        return "the function is there, built with the other _GLIBCXX_USE_CXX11_ABI";
    return "the function is there, with other parameters";
}

static struct fix fix_abi(const struct inquiry *inquiry, const struct package *extension,
                          const struct package *framework, const char *who, const char *what)
{
    struct fix fix = {.summary = format("install or compile a build of %s made for %s", who, what)};
    if (extension && framework && equal(extension->name, framework->name)) {
        fix.summary = format("reinstall %s, whose own files do not fit together", extension->name);
        list_add(&fix.commands, reinstall_command(inquiry, extension));
        return fix;
    }
    if (!extension || !framework || !target_of_package(inquiry, extension).where)
        return fix;
    struct fix matching = fix_by_matching_framework(inquiry, extension);
    if (matching.summary)
        return matching;
    const char *unmet = unmet_requirement(extension, framework);
    if (unmet) {
        fix.summary = format("install the %s that %s asks for", framework->name, who);
        list_add(&fix.commands, install_command(inquiry, framework, unmet));
        return fix;
    }
    struct list packages = {0};
    list_add(&packages, extension->name);
    list_add(&fix.commands,
             installer_command(target_of_package(inquiry, extension), REBUILD, packages));
    return fix;
}

static struct finding *add_abi_finding(struct inquiry *inquiry, const struct need *need,
                                       const struct file *needer, const struct package *framework,
                                       const char *what)
{
    const char *who = or_else(needer->package, path_name(needer->path));
    struct finding *finding =
        add_finding(inquiry, "abi-mismatch", severity_of(need), moment_of_need(need),
                    format("%s was not built for %s", who, what));
    add_evidence(finding, "file", describe_file(needer));
    finding->fix = fix_abi(inquiry, owner_of(inquiry, needer), framework, who, what);
    return finding;
}

struct finding *report_abi(struct inquiry *inquiry, const struct need *need)
{
    const struct lack *lack = &need->lack;
    bool is_python = is_pythons_symbol(lack->symbol);
    const struct package *framework = is_python ? NULL : owner_of(inquiry, lack->library);
    const char *what = is_python       ? path_name(inquiry->process->program)
                       : framework     ? format("%s %s", framework->name, framework->version)
                       : lack->library ? format("this %s", soname_of(lack->library))
                                       : "the framework that is installed";
    struct finding *finding = add_abi_finding(inquiry, need, lack->needer->file, framework, what);
    finding->suspect.file = lack->library ? lack->library : lack->needer->file;
    add_evidence(finding, "needs", lack->symbol ? demangled(lack->symbol) : lack->version);
    add_evidence(finding, "not in", lack->library ? describe_file(lack->library) : NULL);
    add_evidence(finding, "differs", difference_in(lack->record));
    return finding;
}

static bool is_pytorchs(const char *name)
{
    return starts_with(name, "libtorch") || starts_with(name, "libc10") ||
           starts_with(name, "libcaffe2");
}

static const struct file *loaded_pytorch(const struct inquiry *inquiry)
{
    EACH (const struct object, object, inquiry->process->objects)
        if (equal(object->name, "libc10.so"))
            return object->asker.file;
    return NULL;
}

struct finding *report_build_for_another_host(struct inquiry *inquiry, const struct need *need,
                                              bool is_on_disk)
{
    const char *program = path_name(inquiry->process->program);
    const struct file *needer = need->asker ? need->asker->file : NULL;
    const struct file *pytorch =
        is_pytorchs(need->wanted) && !is_on_disk ? loaded_pytorch(inquiry) : NULL;
    bool is_for_another_python =
        starts_with(need->wanted, "libpython") && starts_with(program, "python") &&
        contains(program, ".") &&
        !starts_with(need->wanted + strlen("lib"), format("%s.", program)) &&
        !equal(need->wanted, "libpython3.so");
    if (!needer || equal(need->wanted, need->load->name) || find_lost_file(inquiry, need).package ||
        !(is_for_another_python ||
          (pytorch && !equal(path_folder(pytorch->path), path_folder(needer->path)))))
        return NULL;
    const struct package *framework = owner_of(inquiry, pytorch);
    const char *what = framework ? format("%s %s", framework->name, framework->version)
                       : pytorch ? "this PyTorch"
                                 : program;
    struct finding *finding = add_abi_finding(inquiry, need, needer, framework, what);
    add_evidence(finding, "needs", format("%s, which that does not have", need->wanted));
    return finding;
}
