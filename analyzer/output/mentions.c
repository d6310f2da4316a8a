#include "output/mentions.h"

#include <ctype.h>
#include <string.h>

#include "base/arena.h"

#define WORD_ENDS " \t\n'\"`()[]{}<>,;="

enum { MAX_MENTIONS = 16, MAX_FRAMES_TO_CALLER = 2 };

/* The user chooses the names of such files. */
static const char USER_FILE_TYPES[] =
    "py ipynb sh txt log json jsonl yaml yml toml ini cfg csv tsv "
    "pkl pt pth ckpt safetensors onnx gguf npy npz h5 png jpg";
/* The names of these say what failed to load or compile. */
static const char BUILD_FILE_TYPES[] = "so a h cuh cu ptx cubin fatbin bc";

static const char *file_type(const char *name)
{
    const char *dot = contains(name, ".so.") ? strstr(name, ".so.") : strrchr(name, '.');
    return dot ? text_slice(dot + 1, strcspn(dot + 1, ".:")) : NULL;
}

/* A directory or script can be named after the GPU in a job that fails for any other reason. */
static const char *telling_part(const char *word, bool is_quoted)
{
    const char *name = path_basename(word);
    const char *type = file_type(name);
    bool is_path = name != word && (is_quoted || strchr("/.~$", *word) || (type && *type) ||
                                    strchr(word, '/') != name - 1);
    if (is_one_of(type, USER_FILE_TYPES) && !is_path)
        return NULL;
    if (!is_path || starts_with(word, "/dev/") || starts_with(word, "/proc/driver/"))
        return word;
    return is_one_of(type, BUILD_FILE_TYPES) || ends_with(path_dirname(word), "/bin") ? name : NULL;
}

static const char *without_paths(const char *text)
{
    LIST(const char) parts = {0};
    for (const char *word = text; *word;) {
        size_t length = strcspn(word, WORD_ENDS);
        size_t gap = strspn(word + length, WORD_ENDS);
        bool is_quoted = word > text && strchr("'\"", word[-1]);
        /* A full stop after a name is not part of it. */
        size_t name_length = length - (length && word[length - 1] == '.');
        list_add(&parts, telling_part(text_slice(word, name_length), is_quoted));
        list_add(&parts, text_slice(word + name_length, length - name_length + gap));
        word += length + gap;
    }
    return join(parts, "");
}

static bool is_name_character(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* "torch._C" does not name the _C of another package. */
static bool is_qualified_by_another(const char *text, const char *at, const char *path)
{
    if (at == text || at[-1] != '.' || !contains(path, "/"))
        return false;
    const char *start = at - 1;
    while (start > text && is_name_character(start[-1]))
        start--;
    const char *qualifier = text_slice(start, (size_t)(at - 1 - start));
    return *qualifier && !is_one_of(qualifier, "self ops") &&
           !contains(path, format("/%s/", qualifier));
}

/* Whether the text has the file's name up to its first dot: the library's stem, or the module. */
static bool names_file(const char *text, const char *path)
{
    const char *name = path_basename(path);
    const char *stem = text_slice(name, strcspn(name, "."));
    for (const char *at = text; *stem && (at = strstr(at, stem)); at++) {
        bool starts_a_word = at == text || !is_name_character(at[-1]);
        char after = at[strlen(stem)];
        if (starts_a_word && !is_name_character(after) && after != '/' &&
            !is_qualified_by_another(text, at, path))
            return true;
    }
    return false;
}

LIST(const char) mentions_of_line(const char *text, LIST(struct failed_dlopen) failed_dlopens)
{
    LIST(const char) mentions = {0};
    EACH (const struct failed_dlopen, failed, failed_dlopens) {
        bool names_subject = failed->subject && names_file(text, failed->subject);
        if (mentions.count < MAX_MENTIONS && (names_subject || names_file(text, failed->name)))
            list_add_text_once(&mentions, path_basename(failed->name));
        if (mentions.count < MAX_MENTIONS && names_subject)
            list_add_text_once(&mentions, path_basename(failed->subject));
    }
    LIST(const char) words = gpu_words_in(without_paths(text));
    EACH (const char, word, words)
        list_add_text_once(&mentions, word);
    return mentions;
}

static const char *without_comment(const char *code)
{
    const char *comment = strstr(code, " # ");
    return comment ? text_slice(code, (size_t)(comment - code)) : code;
}

/* The statement that Python marked, or with `only_marked` just that part of it. */
static const char *source_of(const struct frame *frame, bool only_marked)
{
    LIST(const char) lines = {0};
    EACH (const char, line, frame->source)
        list_add(&lines, without_comment(line));
    const char *code = join(lines, "\n");
    size_t start = frame->marks ? indent_of(frame->marks) : 0;
    size_t end = frame->marks ? strlen(frame->marks) : strlen(code);
    if (end > strlen(code))
        return code;
    while (!only_marked && start && code[start - 1] != ';')
        start--;
    end += only_marked ? 0 : strcspn(code + end, ";");
    return text_slice(code + start, end - start);
}

/* The line that raised, the line that called the standard library if that raised, and the user's
 * line if it called the package that raised almost directly. Lines further out only pass arguments
 * along. */
static LIST(const char) telling_source(LIST(struct frame) frames)
{
    LIST(const char) source = {0};
    size_t package_frames = 0;
    for (size_t i = frames.count; i-- && package_frames <= MAX_FRAMES_TO_CALLER;) {
        const char *kind = origin_of(frames.items[i]).kind;
        bool is_innermost = i + 1 == frames.count;
        if (is_innermost || equal(kind, "user") || (equal(kind, "package") && !package_frames))
            list_add(&source, source_of(frames.items[i], !is_innermost));
        if (equal(kind, "user"))
            break;
        package_frames += equal(kind, "package");
    }
    return source;
}

LIST(const char) mentions_of_exception(const struct exception *exception,
                                       LIST(struct failed_dlopen) failed_dlopens)
{
    /* These quote a command line, which says nothing of why the child failed. */
    bool is_of_a_child = ends_with(exception->type, "CalledProcessError") ||
                         ends_with(exception->type, "TimeoutExpired");
    LIST(const char) parts = is_of_a_child ? EMPTY_LIST : telling_source(exception->frames);
    list_add(&parts, exception->type);
    EACH (const char, line, exception->message)
        list_add(&parts, is_of_a_child && starts_with(line, "Command '") ? NULL : line);
    return mentions_of_line(join(parts, "\n"), failed_dlopens);
}
