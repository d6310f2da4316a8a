#include "packages/owner_resolve.h"

#include "base/text.h"
#include "packages/conda.h"
#include "packages/sha256.h"

enum { LARGEST_HASHED_FILE = 8 << 20 };

static enum match match_by_size(const struct manifest_entry *claim, const char *path,
                                const struct file *file)
{
    if (claim->is_link)
        return equal(path, file->real) ? MATCH_NONE : MATCH_UNKNOWN;
    if (claim->size == file->size)
        return MATCH_SIZE;
    /* In a binary, conda pads the prefix and so keeps the size. */
    return claim->size < 0 || (claim->is_rewritten && file->problem) ? MATCH_UNKNOWN : MATCH_NONE;
}

static bool have_same_hash(const struct manifest_entry *a, const struct manifest_entry *b)
{
    const char *hash = sha256_from_text(a->sha256);
    return hash && equal(hash, sha256_from_text(b->sha256));
}

static bool would_a_hash_decide(struct list manifest, const char *path, const struct file *file)
{
    const struct manifest_entry *first = NULL;
    EACH (const struct manifest_entry, claim, manifest) {
        if (match_by_size(claim, path, file) == MATCH_NONE)
            continue;
        if (first && !have_same_hash(first, claim) &&
            (sha256_from_text(first->sha256) || sha256_from_text(claim->sha256)))
            return true;
        first = first ? first : claim;
    }
    return false;
}

static enum match match_of(const struct manifest_entry *claim, const char *path,
                           const struct file *file, const char *files_hash)
{
    const char *listed_hash = files_hash ? sha256_from_text(claim->sha256) : NULL;
    if (!listed_hash)
        return match_by_size(claim, path, file);
    return equal(listed_hash, files_hash) ? MATCH_HASH : MATCH_NONE;
}

static bool is_rival(const struct file_manifest *manifest, const struct manifest_entry *claim,
                     const struct manifest_entry *best)
{
    const struct package *own = &claim->owner->package;
    const struct package *writers = &best->owner->package;
    bool is_same_package = equal(own->name, writers->name) && equal(own->root, writers->root);
    return !is_same_package && !have_same_hash(claim, best) &&
           !is_superseded(manifest, claim->owner);
}

struct writer find_writer(const struct file_manifest *manifest, const char *path,
                          const struct file *file)
{
    struct list on_path = manifest_entries_for(manifest, path);
    EACH (struct manifest_entry, claim, on_path)
        read_conda_entry(claim);
    bool is_hashed = file->size <= LARGEST_HASHED_FILE && would_a_hash_decide(on_path, path, file);
    const char *hash = is_hashed ? sha256_of_file(path) : NULL;
    struct writer writer = {0};
    const struct manifest_entry *best = NULL;
    EACH (const struct manifest_entry, claim, on_path) {
        enum match match = match_of(claim, path, file, hash);
        /* Where nothing else tells, the one installed last wrote it. */
        if (!best || match > writer.match ||
            (match == writer.match && claim->owner->installed_at >= best->owner->installed_at)) {
            best = claim;
            writer = (struct writer){.installed = claim->owner, .match = match};
        }
    }
    EACH (const struct manifest_entry, claim, on_path)
        if (best && is_rival(manifest, claim, best))
            list_add(&writer.other_owners, claim->owner);
    return writer;
}
