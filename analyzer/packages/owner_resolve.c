#include "packages/owner_resolve.h"

#include "base/text.h"
#include "packages/conda.h"
#include "packages/file_manifest.h"
#include "packages/sha256.h"

enum { MAX_HASHED_BYTES = 8 << 20 };

static enum match match_by_size(const struct manifest_entry *entry, const char *path,
                                const struct file *file)
{
    if (entry->is_link)
        return equal(path, file->real) ? MATCH_NONE : MATCH_UNKNOWN;
    if (entry->size == file->size)
        return MATCH_SIZE;
    /* In a binary, conda pads the prefix and so keeps the size. */
    return entry->size < 0 || (entry->is_rewritten && file->problem) ? MATCH_UNKNOWN : MATCH_NONE;
}

static bool have_same_hash(const struct manifest_entry *a, const struct manifest_entry *b)
{
    const char *hash = sha256_from_text(a->sha256);
    return hash && equal(hash, sha256_from_text(b->sha256));
}

static bool needs_hash(LIST(struct manifest_entry) entries, const char *path,
                       const struct file *file)
{
    const struct manifest_entry *first = NULL;
    EACH (const struct manifest_entry, entry, entries) {
        if (match_by_size(entry, path, file) == MATCH_NONE)
            continue;
        if (first && !have_same_hash(first, entry) &&
            (sha256_from_text(first->sha256) || sha256_from_text(entry->sha256)))
            return true;
        first = first ? first : entry;
    }
    return false;
}

static enum match match_of(const struct manifest_entry *entry, const char *path,
                           const struct file *file, const char *file_hash)
{
    const char *listed_hash = file_hash ? sha256_from_text(entry->sha256) : NULL;
    if (!listed_hash)
        return match_by_size(entry, path, file);
    return equal(listed_hash, file_hash) ? MATCH_HASH : MATCH_NONE;
}

static bool is_other_owner(const struct file_manifest *manifest, const struct manifest_entry *entry,
                           const struct manifest_entry *best)
{
    const struct package *own = &entry->owner->package;
    const struct package *best_package = &best->owner->package;
    bool is_same_package =
        equal(own->name, best_package->name) && equal(own->root, best_package->root);
    return !is_same_package && !have_same_hash(entry, best) &&
           !is_superseded(manifest, entry->owner);
}

struct file_owner resolve_owner(const struct file_manifest *manifest, const char *path,
                                const struct file *file)
{
    LIST(struct manifest_entry) on_path = manifest_entries_for(manifest, path);
    EACH (struct manifest_entry, entry, on_path)
        read_conda_entry(entry);
    bool is_hashed = file->size <= MAX_HASHED_BYTES && needs_hash(on_path, path, file);
    const char *hash = is_hashed ? sha256_of_file(path) : NULL;
    struct file_owner owner = {0};
    const struct manifest_entry *best = NULL;
    EACH (const struct manifest_entry, entry, on_path) {
        enum match match = match_of(entry, path, file, hash);
        /* On a tie, assume that the package installed last overwrote the others. */
        if (!best || match > owner.match ||
            (match == owner.match && entry->owner->installed_at >= best->owner->installed_at)) {
            best = entry;
            owner = (struct file_owner){.installed = entry->owner, .match = match};
        }
    }
    EACH (const struct manifest_entry, entry, on_path)
        if (best && is_other_owner(manifest, entry, best))
            list_add(&owner.other_owners, entry->owner);
    return owner;
}
