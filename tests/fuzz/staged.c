#include "staged.h"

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

/* Few and shallow, so that a slow input is the fault of a parser and not of a wide search. */
enum { MAX_NODES = 200, PATH_MAX_LEN = 200, MAX_LINKS = 8 };
/* Only this group may write, and we are not in it. */
enum { GROUP = 44 };

struct node {
    const char *path;
    mode_t type;
    struct bytes content; /* of a link, its target */
    struct list names;
};

static struct table nodes;
static size_t questions;

void stage_nothing(void)
{
    nodes = (struct table){0};
    questions = 0;
}

size_t paths_asked_for(void)
{
    return questions;
}

static const char *normal(const char *path)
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

void stage_file(const char *path, struct bytes content)
{
    const char *arrow = strstr(path, " -> ");
    if (nodes.count >= MAX_NODES || strlen(path) > PATH_MAX_LEN)
        return;
    if (arrow)
        add_node(normal(text_slice(path, (size_t)(arrow - path))), S_IFLNK,
                 (struct bytes){arrow + strlen(" -> "), strlen(arrow + strlen(" -> "))});
    else
        add_node(normal(path), S_IFREG, content);
}

void stage_files(struct bytes archive)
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
        stage_file(text_slice(path, (size_t)(path_end - path)),
                   (struct bytes){content, (size_t)(content_end - content)});
        mark = next ? next + 1 : NULL;
    }
}

/* Only a path's last part is followed. */
static const struct node *node_at(const char *path, int links)
{
    questions++;
    const struct node *node = *path ? table_get(&nodes, normal(path)) : NULL;
    for (int left = links; node && node->type == S_IFLNK && left; left--)
        node = table_get(&nodes, normal(path_join(path_dirname(node->path), node->content.start)));
    errno = node ? ELOOP : ENOENT;
    return node && (node->type != S_IFLNK || !links) ? node : NULL;
}

static int describe(const struct node *node, struct stat *status)
{
    if (node)
        *status = (struct stat){
            .st_mode = node->type | 0660, .st_gid = GROUP, .st_size = (off_t)node->content.size};
    return node ? 0 : -1;
}

int staged_stat(const char *path, struct stat *status)
{
    return describe(node_at(path, MAX_LINKS), status);
}

int staged_lstat(const char *path, struct stat *status)
{
    return describe(node_at(path, 0), status);
}

int staged_access(const char *path, int mode)
{
    if (!node_at(path, MAX_LINKS))
        return -1;
    errno = EACCES;
    return mode & W_OK ? -1 : 0;
}

char *staged_realpath(const char *path, char *real)
{
    const struct node *node = node_at(path, MAX_LINKS);
    return node ? memcpy(real, node->path, strlen(node->path) + 1) : NULL;
}

ssize_t staged_readlink(const char *path, char *target, size_t capacity)
{
    const struct node *node = node_at(path, 0);
    if (!node || node->type != S_IFLNK || node->content.size > capacity)
        return -1;
    memcpy(target, node->content.start, node->content.size);
    return (ssize_t)node->content.size;
}

int staged_open(const char *path, int flags, ...)
{
    const struct node *node = node_at(path, MAX_LINKS);
    if (!node || node->type != S_IFREG || (flags & O_ACCMODE) != O_RDONLY)
        return -1;
    int copy = memfd_create("staged", 0);
    REQUIRE(pwrite(copy, node->content.start, node->content.size, 0) ==
            (ssize_t)node->content.size);
    return copy;
}

char *staged_SHA256File(const char *path, char *digest)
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

struct listing *staged_opendir(const char *path)
{
    const struct node *node = node_at(path, MAX_LINKS);
    return node && node->type == S_IFDIR ? NEW(struct listing, .dir = node) : NULL;
}

struct dirent *staged_readdir(struct listing *listing)
{
    const char *name = list_at(&listing->dir->names, listing->next++);
    if (name)
        snprintf(listing->entry.d_name, sizeof listing->entry.d_name, "%s", name);
    return name ? &listing->entry : NULL;
}

int staged_closedir(struct listing *listing)
{
    (void)listing;
    return 0;
}

/* Without a table of mounts, the guard starts no scout. */
FILE *staged_fopen(const char *path, const char *mode)
{
    (void)mode;
    node_at(path, 0);
    errno = EACCES;
    return NULL;
}

int staged_unlink(const char *path)
{
    return node_at(path, 0) ? 0 : -1;
}

pid_t staged_fork(void)
{
    errno = EAGAIN;
    return -1;
}

int staged_posix_spawn(pid_t *child, const char *path, ...)
{
    *child = 0;
    node_at(path, 0);
    return EAGAIN;
}
