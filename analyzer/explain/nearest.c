#include "explain/nearest.h"

#include <string.h>

#include "base/arena.h"
#include "base/edit_distance.h"

struct guess {
    const char *word;
    size_t distance;
};

static int nearest_first(const void *a, const void *b)
{
    const struct guess *first = a;
    const struct guess *second = b;
    if (first->distance != second->distance)
        return first->distance < second->distance ? -1 : 1;
    return strcmp(first->word, second->word);
}

LIST(const char) nearest_words(const char *typed, LIST(const char) candidates, size_t count)
{
    LIST(struct guess) guesses = {0};
    LIST(const char) words = {0};
    EACH (const char, word, candidates)
        list_add(&guesses,
                 NEW(struct guess, word,
                     strcasestr(word, typed) ? 0 : edit_distance(typed, word, SWAP_IS_TWO_EDITS)));
    list_sort(&guesses, nearest_first);
    EACH (const struct guess, guess, guesses)
        if (words.count < count)
            list_add(&words, guess->word);
    return words;
}
