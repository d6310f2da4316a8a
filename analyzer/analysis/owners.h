/* The packages behind a process's files, and what they require. */
#ifndef CUDAWHY_ANALYSIS_OWNERS_H
#define CUDAWHY_ANALYSIS_OWNERS_H

#include "analysis/facts.h"
#include "nvidia/libraries.h"

/* NULL if no package owns the file. An older trace gives one with no requirements. */
const struct package *owner_of(const struct facts *facts, const struct file *file);
/* Of one of the file's rivals. */
const struct package *other_owner_of(const struct facts *facts, const struct file *file,
                                     const char *other_owner);

/* The owners of all that the process loaded or tried to. */
struct list packages_in_use(const struct facts *facts);

/* Known only for CUDA packages and the owners of files in the trace. */
bool is_installed(const struct facts *facts, const char *name, const char *root);

bool is_wheel(const struct package *package);
bool is_in_environment(const struct facts *facts, const char *package_root);

/* A file of the package that really asked; NULL if that is not known. */
const struct file *requesting_package_file(const struct facts *facts,
                                           const struct failed_load *failed);

struct package_requirement {
    const struct package *by;
    const char *requirement;
    bool is_optional;
};

/* What a package requires of the packages that hold this family, under any installer's name. */
struct list requirements_on_family(const struct package *package, const struct family *family);

/* The requirement on a package of this name that has the highest floor, among those in use. */
struct package_requirement strictest_requirement(const struct facts *facts, const char *name);

/* What `package` requires of `other`, if the installed version is not that. Either may be NULL. */
const char *unmet_requirement(const struct package *package, const struct package *other);

/* An installed package whose requirement rules this version out; `by` is NULL if there is none. */
struct package_requirement conflicting_requirement(const struct facts *facts, const char *name,
                                                   const char *version);

#endif
