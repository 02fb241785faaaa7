#include "formats/trace/ranges.h"

#include <stdlib.h>
#include <string.h>

#include "support/sort.h"

static int by_correlation(const void *left, const void *right)
{
    const struct km_call *a = left;
    const struct km_call *b = right;
    return a->process != b->process ? KM_ORDER(a->process, b->process)
                                    : KM_ORDER(a->correlation, b->correlation);
}

/* The ranges and operators that are open as time moves on. */
struct sweep {
    const struct km_host *host;
    const struct km_host_event *open[KM_MOST_OPEN_RANGES];
    size_t count;
    size_t path_thread; /* the thread that `path` is of, or KM_NOT_FOUND once a range has changed */
    const char *path;
};

static void close_ended(struct sweep *sweep, int64_t time)
{
    size_t kept = 0;
    for (size_t i = 0; i < sweep->count; i++)
        if (km_host_end(sweep->open[i]) > time)
            sweep->open[kept++] = sweep->open[i];
        else if (sweep->open[i]->kind == KM_HOST_RANGE)
            sweep->path_thread = KM_NOT_FOUND;
    sweep->count = kept;
}

/* The process's ranges come before the thread's, as in Nsight Compute. */
static const char *path_of(const struct sweep *sweep, struct km_thread caller,
                           struct km_profile *profile)
{
    const uint32_t threads[] = {KM_ANY_THREAD, caller.id};
    char path[KM_LONGEST_RANGE_PATH + 2];
    size_t length = 0;
    for (size_t t = 0; t < KM_COUNT(threads); t++)
        for (size_t i = 0; i < sweep->count && length < KM_LONGEST_RANGE_PATH; i++) {
            const struct km_host_event *range = sweep->open[i];
            const struct km_thread *owner = &sweep->host->threads[range->thread];
            if (range->kind != KM_HOST_RANGE || owner->process != caller.process ||
                owner->id != threads[t])
                continue;
            const char *name = km_index_key(&sweep->host->names, range->name);
            const size_t size = strnlen(name, KM_LONGEST_RANGE_PATH - length);
            path[length] = '/';
            memcpy(path + length + 1, name, size);
            length += size + 1;
        }
    path[length] = '\0';
    return length ? km_profile_text(profile, path + 1) : NULL;
}

static struct km_call call_of(struct sweep *sweep, const struct km_host_event *event,
                              struct km_profile *profile)
{
    const struct km_host_event *events = sweep->host->events;
    const struct km_thread thread = sweep->host->threads[event->thread];
    if (sweep->path_thread != event->thread)
        sweep->path = path_of(sweep, thread, profile);
    sweep->path_thread = event->thread;
    struct km_call call = {thread.process, event->tag, sweep->path, (uint32_t)(event - events),
                           KM_NO_EVENT,    KM_NO_EVENT};
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->open[i]->kind == KM_HOST_OPERATOR && sweep->open[i]->thread == event->thread) {
            call.outer = call.op;
            call.op = (uint32_t)(sweep->open[i] - events);
        }
    return call;
}

/* Traces that were merged may use one number for different calls, which then say nothing. */
static void merge_calls(struct km_calls *calls)
{
    struct km_call *items = calls->items;
    size_t kept = 0;
    km_sort(items, calls->count, sizeof *items, by_correlation);
    for (size_t i = 0; i < calls->count; i++) {
        if (!kept || by_correlation(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
        if (items[kept - 1].path != items[i].path)
            items[kept - 1].path = NULL;
        if (items[kept - 1].op != items[i].op)
            items[kept - 1].op = KM_NO_EVENT;
    }
    calls->count = kept;
}

bool km_calls_resolve(struct km_host *host, struct km_profile *profile, struct km_calls *calls,
                      struct km_error *error)
{
    struct sweep sweep = {host, .path_thread = KM_NOT_FOUND};
    km_host_sort(host);
    for (size_t i = 0; i < host->count && i < KM_NO_EVENT; i++) {
        const struct km_host_event *event = &host->events[i];
        if (event->kind == KM_HOST_CALL || event->kind == KM_HOST_FUNCTION)
            continue;
        close_ended(&sweep, event->start);
        if (event->kind == KM_HOST_LAUNCH) {
            if (sweep.count)
                *KM_APPEND(calls->items, calls->count) = call_of(&sweep, event, profile);
            continue;
        }
        if (sweep.count == KM_MOST_OPEN_RANGES)
            return km_fail(error,
                           "has more ranges open at once than the limit of %d; end each "
                           "range that the program starts",
                           KM_MOST_OPEN_RANGES);
        sweep.open[sweep.count++] = event;
        if (event->kind == KM_HOST_RANGE)
            sweep.path_thread = KM_NOT_FOUND;
    }
    merge_calls(calls);
    return true;
}

const struct km_call *km_calls_find(struct km_calls *calls, uint32_t process, uint32_t correlation)
{
    static const struct km_call none = {
        .event = KM_NO_EVENT, .op = KM_NO_EVENT, .outer = KM_NO_EVENT};
    const struct km_call key = {process, correlation};
    if (!calls->count)
        return &none;
    struct km_call *call = &calls->items[(calls->last + 1) % calls->count];
    if (by_correlation(call, &key) != 0)
        call = bsearch(&key, calls->items, calls->count, sizeof key, by_correlation);
    if (!call)
        return &none;
    calls->last = (size_t)(call - calls->items);
    call->answered = true;
    return call;
}
