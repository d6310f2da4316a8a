/* The packages that own a process's files, and what they require. */
#ifndef CUDAWHY_ANALYSIS_OWNERS_H
#define CUDAWHY_ANALYSIS_OWNERS_H

#include "analysis/facts.h"
#include "nvidia/libraries.h"

/* NULL if no package owns the file. In an older trace the package has no requirements. */
const struct package *owner_of(const struct facts *facts, const struct file *file);
/* The package of an entry in the file's other_owners; NULL if the trace has no record of it. */
const struct package *other_owner_of(const struct facts *facts, const struct file *file,
                                     const char *other_owner);

/* The owners of all that the process loaded or tried to. */
LIST(const struct package) packages_in_use(const struct facts *facts);

/* Known only for CUDA packages and the owners of files in the trace. */
bool is_installed(const struct facts *facts, const char *name, const char *root);

bool is_wheel(const struct package *package);
bool is_in_environment(const struct facts *facts, const char *package_root);

/* A file of the package that asked for the library, even through ctypes; NULL if not known. */
const struct file *requesting_package_file(const struct facts *facts,
                                           const struct failed_load *failed);

struct package_requirement {
    const struct package *by;
    const char *requirement;
    bool is_optional;
};

/* What a package requires of the packages that hold this family, under any installer's name. */
LIST(const struct package_requirement) requirements_on_family(const struct package *package,
                                                              const struct family *family);

/* Among the packages in use, the requirement on this name with the highest minimum version. */
struct package_requirement strictest_requirement(const struct facts *facts, const char *name);

/* What `package` requires of `other`, if the installed version is not that. Either may be NULL. */
const char *unmet_requirement(const struct package *package, const struct package *other);

/* An installed package whose requirement rules this version out; `by` is NULL if there is none. */
struct package_requirement conflicting_requirement(const struct facts *facts, const char *name,
                                                   const char *version);

#endif
