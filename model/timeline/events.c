#include "model/timeline/events.h"

#include <stdlib.h>
#include <string.h>

#include "support/sort.h"

uint32_t km_host_name(struct km_host *host, const char *name, size_t size)
{
    return (uint32_t)(km_index_add(&host->names, name, size) % KM_MOST_HOST_NAMES);
}

static size_t thread_number(struct km_host *host, struct km_thread thread)
{
    const size_t last = host->count ? host->events[host->count - 1].thread : 0;
    if (host->count && memcmp(&host->threads[last], &thread, sizeof thread) == 0)
        return last;
    size_t count = host->thread_keys.count;
    if (count == KM_MOST_THREADS)
        return km_index_find(&host->thread_keys, &thread, sizeof thread);
    const size_t number = km_index_add(&host->thread_keys, &thread, sizeof thread);
    if (number == count)
        *KM_APPEND(host->threads, count) = thread;
    return number;
}

void km_host_add(struct km_host *host, struct km_thread thread, enum km_host_kind kind,
                 uint32_t name, int64_t start_ns, int64_t ns, uint32_t tag)
{
    const size_t number = thread_number(host, thread);
    if (number == KM_NOT_FOUND || ns < 0 || start_ns > KM_LATEST_NS || start_ns < -KM_LATEST_NS / 2)
        return;
    host->sorted = false;
    *KM_APPEND(host->events, host->count) = (struct km_host_event){
        .start = start_ns,
        .ns = (uint64_t)(ns < KM_LONGEST_NS ? ns : KM_LONGEST_NS) & KM_LONGEST_NS,
        .thread = (uint16_t)number,
        .name = name % KM_MOST_HOST_NAMES,
        .kind = kind & 15U,
        .tag = tag,
    };
}

enum km_host_kind km_call_kind(const char *name)
{
    return strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Memset")
               ? KM_HOST_LAUNCH
               : KM_HOST_CALL;
}

static int outermost_first(const void *left, const void *right)
{
    const struct km_host_event *a = left;
    const struct km_host_event *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    /* A coarse clock can make a call outlast the operator that made it. */
    if (a->ns != b->ns && (a->kind < KM_HOST_CALL) == (b->kind < KM_HOST_CALL))
        return a->ns > b->ns ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

void km_host_sort(struct km_host *host)
{
    if (!host->sorted)
        km_sort(host->events, host->count, sizeof *host->events, outermost_first);
    host->sorted = true;
}

void km_host_free(struct km_host *host)
{
    free(host->events);
    free(host->threads);
    km_index_free(&host->names);
    km_index_free(&host->thread_keys);
}
