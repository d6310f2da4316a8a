#include "cuda/device_info.h"

#include "cuda/returned_text.h"
#include "record/event_counter.h"
#include "record/stream.h"

/* CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, and _COMPUTE_CAPABILITY_MAJOR and _MINOR. */
enum { ATTRIBUTE_MODE = 20, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

static void record_gpu(int device, const char *name, const int *value, const char *text)
{
    if ((!value && !text) || !event_counter_is_new(hash_mix(text_hash(name), (uint64_t)device)))
        return;
    struct event event;
    event_begin(&event, "device");
    event_number(&event, "device", device);
    event_text(&event, "name", name);
    if (value)
        event_number(&event, "value", *value);
    event_text(&event, "text", text);
    event_write(&event);
}

void device_info_record(enum role role, void *argument0, void *argument1, int argument2)
{
    /* The upper half of a register that holds an int is undefined. */
    int number = (int)(uintptr_t)argument1;
    switch (role) {
    case ROLE_GPU_ATTRIBUTE:
        if (number == ATTRIBUTE_MAJOR || number == ATTRIBUTE_MINOR)
            record_gpu(argument2, number == ATTRIBUTE_MAJOR ? "major" : "minor", argument0, NULL);
        else if (number == ATTRIBUTE_MODE)
            record_gpu(argument2, "mode", argument0, NULL);
        break;
    case ROLE_GPU_CAPABILITY:
        record_gpu(argument2, "major", argument0, NULL);
        record_gpu(argument2, "minor", argument1, NULL);
        break;
    case ROLE_GPU_NAME:
        if (number > 0 && is_terminated_text(argument0, (size_t)number))
            record_gpu(argument2, "name", NULL, argument0);
        break;
    default:
        break;
    }
}
