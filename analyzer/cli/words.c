#include "cli/words.h"

#include "base/text.h"
#include "explain/manual.h"

static LIST(const char) status_library_words(void)
{
    return split("cuda runtime driver cudnn cublas nvrtc nvml nccl nvjitlink cusparse cusolver "
                 "cufft curand",
                 " ");
}

LIST(const char) requirement_words(void)
{
    return split("cuda driver cc vram gpus runtime cublas cudnn nvrtc torch jax tensorflow cupy "
                 "ctranslate2 onnxruntime",
                 " ");
}

LIST(const char) explain_words(void)
{
    struct manual manual = manual_read();
    LIST(const char) words = status_library_words();
    EACH (const struct section, section, manual.sections)
        list_add(&words, section->code);
    return words;
}

const char *describe_requirement_words(void)
{
    return format("Names for --require: %s.", join(requirement_words(), ", "));
}

const char *describe_explain_words(void)
{
    return format("Names for LIBRARY: %s.", join(status_library_words(), ", "));
}

const char *join_choices(LIST(const char) words)
{
    const char *last = list_last(&words);
    words.count--;
    return words.count ? format("%s or %s", join(words, ", "), last) : last;
}
