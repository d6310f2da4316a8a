#include "store/path_trust.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "os/fs.h"

enum { MAX_LINKS = 40 };

struct walk {
    struct path_trust trust;
    uid_t root, also_trusted; /* `root` is the owner of / */
    int links_left;
};

static bool is_trusted(const struct walk *walk, uid_t owner)
{
    return owner == geteuid() || owner == 0 || owner == walk->root || owner == walk->also_trusted;
}

static bool lets_others_rename(const struct walk *walk, const struct stat *dir)
{
    mode_t others = dir->st_gid == getegid() ? S_IWOTH : S_IWOTH | S_IWGRP;
    return !is_trusted(walk, dir->st_uid) || ((dir->st_mode & others) && !(dir->st_mode & S_ISVTX));
}

/* Overrides the umask, which could remove even the owner's permissions. */
static bool make_dir(const char *path)
{
    mode_t mask = umask(077);
    bool exists_now = mkdir(path, 0700) == 0 || errno == EEXIST;
    umask(mask);
    return exists_now;
}

static bool lstat_or_create(const char *path, bool may_create, struct stat *status)
{
    return lstat(path, status) == 0 ||
           (errno == ENOENT && may_create && make_dir(path) && lstat(path, status) == 0);
}

static const char *reject(struct walk *walk, const char *problem)
{
    walk->trust.problem = problem;
    return NULL;
}

/* Checks each component, and follows links. Returns the resolved path, or NULL if it
 * is rejected. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_LINKS.
static const char *resolve(struct walk *walk, const char *path, bool may_create)
{
    const char *current = "/";
    LIST(const char) components = split(path, "/");
    EACH (const char, component, components) {
        if (!*component || is_one_of(component, ". ..")) {
            current = equal(component, "..") ? path_dirname(current) : current;
            continue;
        }
        const char *next = path_join(current, component);
        struct stat dir;
        struct stat status;
        if (stat(current, &dir) != 0)
            return reject(walk, strerror(errno));
        /* Under `sudo -E`, creating a private ~/.local as root would lock the user out of it. */
        bool is_root_in_users_dir =
            geteuid() == 0 && !is_trusted(walk, dir.st_uid) && !(dir.st_mode & S_IWOTH);
        if (!lstat_or_create(next, may_create && !is_root_in_users_dir, &status))
            return reject(walk, is_root_in_users_dir ? format("another user owns %s", current)
                                                     : strerror(errno));
        if ((dir.st_mode & S_IWOTH) && !is_trusted(walk, status.st_uid))
            return reject(walk, format("another user owns %s", equal(next, path) ? "it" : next));
        walk->trust.others_can_rename |= lets_others_rename(walk, &dir);
        const char *target = S_ISLNK(status.st_mode) ? link_target(next) : NULL;
        if (target && !walk->links_left--)
            return reject(walk, strerror(ELOOP));
        current = target ? resolve(walk, path_join(current, target), false) : next;
        if (!current)
            return NULL;
    }
    return current;
}

static struct walk new_walk(uid_t also_trusted)
{
    /* In a user namespace, root's files appear to have another uid. */
    struct stat root_dir = {0};
    stat("/", &root_dir);
    return (struct walk){
        .root = root_dir.st_uid, .also_trusted = also_trusted, .links_left = MAX_LINKS};
}

struct path_trust check_path_trust(const char *path, uid_t also_trusted)
{
    struct walk walk = new_walk(also_trusted);
    resolve(&walk, path, false);
    return walk.trust;
}

struct path_trust check_own_dir_trust(const char *dir, bool may_create)
{
    struct walk walk = new_walk(geteuid());
    struct stat status;
    const char *real = resolve(&walk, dir, may_create);
    if (!real)
        return walk.trust;
    if (lstat(real, &status) != 0 || !S_ISDIR(status.st_mode))
        return (struct path_trust){.problem = "it is not a directory"};
    if (status.st_uid != geteuid())
        return (struct path_trust){.problem = "another user owns it"};
    walk.trust.others_can_rename |= lets_others_rename(&walk, &status);
    return walk.trust;
}

bool is_own_dir(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

const char *make_private_dir(const char *path)
{
    struct stat status;
    if (!lstat_or_create(path, true, &status))
        return strerror(errno);
    if (!S_ISDIR(status.st_mode))
        return format("%s is %s", path, S_ISLNK(status.st_mode) ? "a link" : "not a directory");
    if (status.st_uid != geteuid())
        return format("another user owns %s", path);
    if (!(status.st_mode & 077))
        return NULL;
    /* The mode is read back, since some file systems accept chmod and ignore it. */
    int dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool is_private =
        dir >= 0 && fchmod(dir, 0700) == 0 && fstat(dir, &status) == 0 && !(status.st_mode & 077);
    if (dir >= 0)
        close(dir);
    return is_private ? NULL : format("%s is accessible to other users", path);
}
