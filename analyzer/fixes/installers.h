/* Commands in the words of the user's own installer. */
#ifndef CUDAWHY_FIXES_INSTALLERS_H
#define CUDAWHY_FIXES_INSTALLERS_H

#include "analysis/facts.h"

enum installer {
    INSTALLER_NONE,
    INSTALLER_PIP,
    INSTALLER_UV,
    INSTALLER_CONDA,
    INSTALLER_APT,
    INSTALLER_DNF
};

struct target {
    enum installer installer;
    const char *program;       /* conda, mamba or micromamba; or what goes before apt-get and dnf */
    const char *where;         /* an interpreter, or a conda prefix */
    const char *site_packages; /* where wheels go */
};

/* The installer is none for a directory filled by `pip install --target`, which pip does not
 * manage.
 */
struct target target_of_package(const struct facts *facts, const struct package *package);
/* Where something new belongs: with the file's own package, in the Python environment, or else in
 * the system. `file` may be NULL. */
struct target target_beside(const struct facts *facts, const struct file *file);

struct target system_target(const struct facts *facts);

/* On Arm, most frameworks' builds for CUDA come from elsewhere. */
bool pypi_has_cuda_builds(const struct host *host);

bool installs_wheels(struct target target);

enum action { INSTALL, UPGRADE, REINSTALL, UNINSTALL, REBUILD };

/* `packages` holds names or requirements. NULL if the target has no installer. */
const char *installer_command(struct target target, enum action action, struct list packages);

/* The same for one package, in the place where `package` is installed. */
const char *install_command(const struct facts *facts, const struct package *package,
                            const char *requirement);
const char *upgrade_command(const struct facts *facts, const struct package *package);
const char *uninstall_command(const struct facts *facts, const struct package *package);
const char *reinstall_command(const struct facts *facts, const struct package *package);

/* "sudo ", unless the user is root. */
const char *sudo_for(const struct facts *facts);
/* The same, and only for a path in the system's own directories. */
const char *sudo_to_change(const struct facts *facts, const char *path);

/* In a container, the fix again as lines that make it last. */
void add_dockerfile_lines(const struct host *host, struct fix *fix);

#endif
