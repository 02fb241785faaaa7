#include "views/chart/knob.h"

#include <string.h>

#include "model/occupancy/advice.h"
#include "support/units.h"

static const struct {
    const char *title, *noun;
    size_t offset;
    enum km_unit unit;
    double scale;
} knobs[KM_SWEPT_AXES] = {
    {"Block size (threads)", "threads", offsetof(struct km_block, threads), KM_UNIT_COUNT, 1},
    {"Registers per thread", "registers", offsetof(struct km_block, registers), KM_UNIT_COUNT, 1},
    {"Shared memory (KiB/block)", "shared", offsetof(struct km_block, shared_bytes),
     KM_UNIT_CAPACITY, 1024},
};

bool knob_block(const struct km_result *kernel, struct km_block *block)
{
    const struct km_limits *sm = &kernel->gpu->limits;
    if (!km_unconfigured_block(kernel, sm, block))
        return false;
    /* The driver would choose another shared-memory configuration for another block. */
    return km_blocks_per_sm(sm, block) == kernel->occupancy.blocks_per_sm ||
           km_launch_block(&kernel->facts->launch, sm, block);
}

int knob_value(const struct km_block *block, enum km_swept knob)
{
    int value;
    memcpy(&value, (const char *)block + knobs[knob].offset, sizeof value);
    return value;
}

struct km_block knob_set(struct km_block block, enum km_swept knob, int value)
{
    memcpy((char *)&block + knobs[knob].offset, &value, sizeof value);
    return block;
}

const char *knob_text(struct km_arena *arena, enum km_swept knob, int value)
{
    return km_arena_format(arena, "%s %s", km_show(value, knobs[knob].unit).text, knobs[knob].noun);
}

const char *knob_settings(struct km_arena *arena, const struct km_block *block, unsigned varied)
{
    const char *text = "";
    for (enum km_swept knob = 0; knob < KM_SWEPT_AXES; knob++)
        if (!(varied & 1U << knob))
            text = km_arena_format(arena, "%s%s%s", text, *text ? ", " : "",
                                   knob_text(arena, knob, knob_value(block, knob)));
    return text;
}

struct km_axis knob_axis(enum km_swept knob, double min, double max, double most_ticks)
{
    return km_binary_axis(min, max, knobs[knob].scale, most_ticks, knobs[knob].title);
}

struct knob_span knob_span(const struct km_limits *sm, const struct km_block *block,
                           enum km_swept knob)
{
    const int lasts[KM_SWEPT_AXES] = {KM_MAX_BLOCK_THREADS, KM_MAX_THREAD_REGISTERS,
                                      sm->shared_bytes_per_block};
    const int own = knob_value(block, knob);
    return (struct knob_span){knob, knob == KM_SWEPT_BLOCK, own > lasts[knob] ? own : lasts[knob],
                              1};
}

static struct knob_stretch outcome(const struct km_limits *sm, const struct km_block *block,
                                   enum km_swept knob, int value)
{
    const struct km_block varied = knob_set(*block, knob, value);
    const struct km_occupancy occupancy = km_occupancy_of(sm, &varied);
    return (struct knob_stretch){value, occupancy.theoretical,
                                 occupancy.blocks_per_sm
                                     ? (enum km_resource)__builtin_ctz(occupancy.limiters)
                                     : KM_RESOURCES};
}

struct knob_stretch *knob_stretches(const struct km_limits *sm, const struct km_block *block,
                                    const struct knob_span *span, size_t *count)
{
    /* Threads and shared memory are allotted in units, so nothing changes within one. */
    const int units[KM_SWEPT_AXES] = {KM_WARP_THREADS, 1, sm->shared_unit_bytes};
    const long unit = units[span->knob];
    struct knob_stretch *runs = NULL;
    *count = 0;
    for (long value = span->first; value <= span->last; value++) {
        const bool hopeless = value > sm->shared_bytes_per_block;
        value = (value + unit - 1) / unit * unit;
        if (value > span->last || (hopeless && span->knob == KM_SWEPT_SHARED))
            value = span->last;
        const struct knob_stretch run = outcome(sm, block, span->knob, (int)value);
        if (runs && runs[*count - 1].occupancy == run.occupancy &&
            runs[*count - 1].limiter == run.limiter)
            runs[*count - 1].last = run.last;
        else
            *KM_APPEND(runs, *count) = run;
    }
    return runs;
}
