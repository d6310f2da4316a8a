#include "fake_fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/table.h"
#include "fuzz.h"

/* The tree is kept small, so that a slow input points to a parser and not to a long search. */
enum { MAX_NODES = 200, PATH_MAX_LEN = 200, MAX_LINKS = 8 };
/* The group of every file. Only it may write, and we are not a member. */
enum { GROUP = 44 };

struct node {
    const char *path;
    mode_t type;
    struct bytes content; /* of a link, its target */
    LIST(const char) names;
};

static TABLE(struct node) nodes;
static size_t access_count;

void fake_fs_reset(void)
{
    nodes = (struct table){0};
    access_count = 0;
}

size_t paths_asked_for(void)
{
    return access_count;
}

static const char *normalize(const char *path)
{
    return path_join("/", path_without_dots(path_join("/", path)));
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by PATH_MAX_LEN.
static struct node *add_node(const char *path, mode_t type, struct bytes content)
{
    struct node *node = table_get(&nodes, path);
    if (node)
        return node;
    if (path[1])
        list_add(&add_node(path_dirname(path), S_IFDIR, (struct bytes){0})->names,
                 path_basename(path));
    table_set(&nodes, path, node = NEW(struct node, path, type, content, {0}));
    return node;
}

void fake_fs_add(const char *path, struct bytes content)
{
    const char *arrow = strstr(path, " -> ");
    if (nodes.count >= MAX_NODES || strlen(path) > PATH_MAX_LEN)
        return;
    if (arrow)
        add_node(normalize(text_slice(path, (size_t)(arrow - path))), S_IFLNK,
                 (struct bytes){arrow + strlen(" -> "), strlen(arrow + strlen(" -> "))});
    else
        add_node(normalize(path), S_IFREG, content);
}

void fake_fs_load(struct bytes archive)
{
    static const char MARK[] = "\n==> ";
    const char *end = archive.start + archive.size;
    const char *mark = starts_with(archive.start, MARK + 1) ? archive.start : NULL;
    while (mark) {
        const char *path = mark + strlen(MARK + 1);
        const char *path_end = strchrnul(path, '\n');
        const char *next = memmem(path_end, (size_t)(end - path_end), MARK, strlen(MARK));
        const char *content_end = next ? next : end;
        const char *content = path_end + (path_end < content_end);
        fake_fs_add(text_slice(path, (size_t)(path_end - path)),
                    (struct bytes){content, (size_t)(content_end - content)});
        mark = next ? next + 1 : NULL;
    }
}

/* Follows a symlink only in the last component of the path. */
static const struct node *node_at(const char *path, int links)
{
    access_count++;
    const struct node *node = *path ? table_get(&nodes, normalize(path)) : NULL;
    for (int left = links; node && node->type == S_IFLNK && left; left--)
        node =
            table_get(&nodes, normalize(path_join(path_dirname(node->path), node->content.start)));
    errno = node ? ELOOP : ENOENT;
    return node && (node->type != S_IFLNK || !links) ? node : NULL;
}

static int fill_status(const struct node *node, struct stat *status)
{
    if (node)
        *status = (struct stat){
            .st_mode = node->type | 0660, .st_gid = GROUP, .st_size = (off_t)node->content.size};
    return node ? 0 : -1;
}

int fake_stat(const char *path, struct stat *status)
{
    return fill_status(node_at(path, MAX_LINKS), status);
}

int fake_lstat(const char *path, struct stat *status)
{
    return fill_status(node_at(path, 0), status);
}

int fake_access(const char *path, int mode)
{
    if (!node_at(path, MAX_LINKS))
        return -1;
    errno = EACCES;
    return mode & W_OK ? -1 : 0;
}

char *fake_realpath(const char *path, char *real)
{
    const struct node *node = node_at(path, MAX_LINKS);
    return node ? memcpy(real, node->path, strlen(node->path) + 1) : NULL;
}

ssize_t fake_readlink(const char *path, char *target, size_t capacity)
{
    const struct node *node = node_at(path, 0);
    if (!node || node->type != S_IFLNK || node->content.size > capacity)
        return -1;
    memcpy(target, node->content.start, node->content.size);
    return (ssize_t)node->content.size;
}

int fake_open(const char *path, int flags, ...)
{
    const struct node *node = node_at(path, MAX_LINKS);
    if (!node || node->type != S_IFREG || (flags & O_ACCMODE) != O_RDONLY)
        return -1;
    int copy = memfd_create("fake", 0);
    REQUIRE(pwrite(copy, node->content.start, node->content.size, 0) ==
            (ssize_t)node->content.size);
    return copy;
}

char *fake_SHA256File(const char *path, char *digest)
{
    const struct node *node = node_at(path, MAX_LINKS);
    return node ? SHA256Data((const uint8_t *)node->content.start, node->content.size, digest)
                : NULL;
}

struct listing {
    const struct node *dir;
    size_t next;
    struct dirent entry;
};

struct listing *fake_opendir(const char *path)
{
    const struct node *node = node_at(path, MAX_LINKS);
    return node && node->type == S_IFDIR ? NEW(struct listing, .dir = node) : NULL;
}

struct dirent *fake_readdir(struct listing *listing)
{
    const char *name = list_at(&listing->dir->names, listing->next++);
    if (name)
        snprintf(listing->entry.d_name, sizeof listing->entry.d_name, "%s", name);
    return name ? &listing->entry : NULL;
}

int fake_closedir(struct listing *listing)
{
    (void)listing;
    return 0;
}

/* Without /proc/self/mountinfo, the mount guard starts no prober. */
FILE *fake_fopen(const char *path, const char *mode)
{
    (void)mode;
    node_at(path, 0);
    errno = EACCES;
    return NULL;
}

int fake_unlink(const char *path)
{
    return node_at(path, 0) ? 0 : -1;
}

pid_t fake_fork(void)
{
    errno = EAGAIN;
    return -1;
}

int fake_posix_spawn(pid_t *child, const char *path, ...)
{
    *child = 0;
    node_at(path, 0);
    return EAGAIN;
}
