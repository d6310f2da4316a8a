#include "events/output_tail.h"

struct output_tail output_tail_of(const struct stream *stream, enum output_channel channel)
{
    (void)stream;
    (void)channel;
    return (struct output_tail){0};
}
