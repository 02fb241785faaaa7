#include "formats/trace/ranges.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int outermost_first(const void *left, const void *right)
{
    const struct km_range *a = left;
    const struct km_range *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const struct km_call *)left)->time, ((const struct km_call *)right)->time);
}

static int by_correlation(const void *left, const void *right)
{
    const struct km_call *a = left;
    const struct km_call *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->correlation, b->correlation);
}

/* The ranges that are open as time moves on. */
struct sweep {
    const struct km_range *open[KM_MOST_OPEN_RANGES];
    size_t count;
    size_t next;  /* the first range that has not started */
    bool changed; /* since the call before */
};

static bool advance(struct sweep *sweep, const struct km_ranges *ranges, double time)
{
    size_t kept = 0;
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->open[i]->end > time)
            sweep->open[kept++] = sweep->open[i];
    sweep->changed = kept != sweep->count;
    sweep->count = kept;
    for (; sweep->next < ranges->range_count && ranges->ranges[sweep->next].start <= time;
         sweep->next++) {
        if (ranges->ranges[sweep->next].end <= time)
            continue;
        if (sweep->count == KM_MOST_OPEN_RANGES)
            return false;
        sweep->open[sweep->count++] = &ranges->ranges[sweep->next];
        sweep->changed = true;
    }
    return true;
}

/* The process's ranges come before the thread's, as in Nsight Compute. */
static const char *path_of(const struct sweep *sweep, const struct km_call *call,
                           struct km_profile *profile)
{
    const uint32_t threads[] = {KM_ANY_THREAD, call->thread};
    char path[KM_LONGEST_RANGE_PATH + 2];
    size_t length = 0;
    for (size_t t = 0; t < KM_COUNT(threads); t++)
        for (size_t i = 0; i < sweep->count && length < KM_LONGEST_RANGE_PATH; i++) {
            const struct km_range *range = sweep->open[i];
            if (range->process != call->process || range->thread != threads[t])
                continue;
            const size_t size = strnlen(range->name, KM_LONGEST_RANGE_PATH - length);
            path[length] = '/';
            memcpy(path + length + 1, range->name, size);
            length += size + 1;
        }
    path[length] = '\0';
    return length ? km_profile_text(profile, path + 1) : NULL;
}

/* Traces that were merged may use one number for different calls, which then say nothing. */
static void merge_calls(struct km_ranges *ranges)
{
    size_t kept = 0;
    qsort(ranges->calls, ranges->call_count, sizeof *ranges->calls, by_correlation);
    for (size_t i = 0; i < ranges->call_count; i++) {
        if (!kept || by_correlation(&ranges->calls[kept - 1], &ranges->calls[i]) != 0)
            ranges->calls[kept++] = ranges->calls[i];
        else if (ranges->calls[kept - 1].path != ranges->calls[i].path)
            ranges->calls[kept - 1].path = NULL;
    }
    ranges->call_count = kept;
}

bool km_ranges_resolve(struct km_ranges *ranges, struct km_profile *profile, struct km_error *error)
{
    if (!ranges->range_count || !ranges->call_count) {
        ranges->call_count = 0;
        return true;
    }
    qsort(ranges->ranges, ranges->range_count, sizeof *ranges->ranges, outermost_first);
    qsort(ranges->calls, ranges->call_count, sizeof *ranges->calls, by_time);
    struct sweep sweep = {0};
    for (size_t i = 0; i < ranges->call_count; i++) {
        struct km_call *call = &ranges->calls[i];
        if (!advance(&sweep, ranges, call->time))
            return km_fail(error,
                           "has more ranges open at once than the limit of %d; end each "
                           "range that the program starts",
                           KM_MOST_OPEN_RANGES);
        const bool as_before = i && !sweep.changed && call[-1].process == call->process &&
                               call[-1].thread == call->thread;
        call->path = as_before ? call[-1].path : path_of(&sweep, call, profile);
    }
    merge_calls(ranges);
    return true;
}

const char *km_ranges_of(const struct km_ranges *ranges, uint32_t process, uint32_t correlation)
{
    const struct km_call key = {.process = process, .correlation = correlation};
    const struct km_call *call =
        ranges->call_count
            ? bsearch(&key, ranges->calls, ranges->call_count, sizeof key, by_correlation)
            : NULL;
    return call ? call->path : NULL;
}

void km_ranges_free(struct km_ranges *ranges)
{
    free(ranges->ranges);
    free(ranges->calls);
}
