#include "store/private_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "os/fs.h"

enum { MAX_LINKS = 40 };

struct walk {
    struct path_trust way;
    uid_t root, also_trusted;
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

/* The umask could take away the owner's own rights. */
static bool make_dir(const char *path)
{
    mode_t mask = umask(077);
    bool is_there = mkdir(path, 0700) == 0 || errno == EEXIST;
    umask(mask);
    return is_there;
}

static bool look_at(const char *path, bool may_create, struct stat *status)
{
    return lstat(path, status) == 0 ||
           (errno == ENOENT && may_create && make_dir(path) && lstat(path, status) == 0);
}

static const char *give_up(struct walk *walk, const char *problem)
{
    walk->way.problem = problem;
    return NULL;
}

/* Returns the path without links, or NULL. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_LINKS.
static const char *follow(struct walk *walk, const char *path, bool may_create)
{
    const char *here = "/";
    struct list steps = split(path, "/");
    EACH (const char, step, steps) {
        if (!*step || is_one_of(step, ". ..")) {
            here = equal(step, "..") ? path_dirname(here) : here;
            continue;
        }
        const char *next = path_join(here, step);
        struct stat dir;
        struct stat status;
        if (stat(here, &dir) != 0)
            return give_up(walk, strerror(errno));
        /* As under `sudo -E`: a private ~/.local of root's would lock its user out. */
        bool is_intruding =
            geteuid() == 0 && !is_trusted(walk, dir.st_uid) && !(dir.st_mode & S_IWOTH);
        if (!look_at(next, may_create && !is_intruding, &status))
            return give_up(walk,
                           is_intruding ? format("another user owns %s", here) : strerror(errno));
        if ((dir.st_mode & S_IWOTH) && !is_trusted(walk, status.st_uid))
            return give_up(walk, format("another user owns %s", equal(next, path) ? "it" : next));
        walk->way.is_exposed |= lets_others_rename(walk, &dir);
        const char *target = S_ISLNK(status.st_mode) ? link_target(next) : NULL;
        if (target && !walk->links_left--)
            return give_up(walk, strerror(ELOOP));
        here = target ? follow(walk, path_join(here, target), false) : next;
        if (!here)
            return NULL;
    }
    return here;
}

static struct walk new_walk(uid_t also_trusted)
{
    /* In a user namespace, root's files show another number. */
    struct stat top = {0};
    stat("/", &top);
    return (struct walk){.root = top.st_uid, .also_trusted = also_trusted, .links_left = MAX_LINKS};
}

struct path_trust check_path_trust(const char *path, uid_t also_trusted)
{
    struct walk walk = new_walk(also_trusted);
    follow(&walk, path, false);
    return walk.way;
}

struct path_trust check_own_dir_trust(const char *dir, bool may_create)
{
    struct walk walk = new_walk(geteuid());
    struct stat status;
    const char *real = follow(&walk, dir, may_create);
    if (!real)
        return walk.way;
    if (lstat(real, &status) != 0 || !S_ISDIR(status.st_mode))
        return (struct path_trust){.problem = "it is not a folder"};
    if (status.st_uid != geteuid())
        return (struct path_trust){.problem = "another user owns it"};
    walk.way.is_exposed |= lets_others_rename(&walk, &status);
    return walk.way;
}

bool is_own_dir(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

const char *make_private_dir(const char *path)
{
    struct stat status;
    if (!look_at(path, true, &status))
        return strerror(errno);
    if (!S_ISDIR(status.st_mode))
        return format("%s is %s", path, S_ISLNK(status.st_mode) ? "a link" : "not a folder");
    if (status.st_uid != geteuid())
        return format("another user owns %s", path);
    if (!(status.st_mode & 077))
        return NULL;
    /* Some file systems accept any mode, and keep none. */
    int dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool is_closed =
        dir >= 0 && fchmod(dir, 0700) == 0 && fstat(dir, &status) == 0 && !(status.st_mode & 077);
    if (dir >= 0)
        close(dir);
    return is_closed ? NULL : format("%s is open to other users", path);
}
