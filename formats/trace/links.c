#include "formats/trace/links.h"

#include <stdlib.h>
#include <string.h>

#include "support/sort.h"
#include "support/text.h"

static const char *name_of(const struct km_linking *from, uint32_t host_event)
{
    const struct km_host *host = from->host;
    return km_index_key(&host->names, host->events[host_event].name);
}

/*
 * A graph's kernels are not the work of the operator that replays it. And if the recording stopped
 * before all of an operator's kernels had run, the rest did not do all its work.
 */
static void disown_partial_calls(const struct km_linking *from)
{
    bool *partial = km_alloc(from->host->count, sizeof *partial);
    struct km_call *calls = from->calls->items;
    for (size_t i = 0; i < from->calls->count; i++) {
        const char *name = name_of(from, calls[i].event);
        if (strstr(name, "GraphLaunch"))
            calls[i].op = KM_NO_EVENT;
    }
    for (size_t i = from->calls->count; i-- > 0 && !calls[i].answered;)
        if (calls[i].op != KM_NO_EVENT && strstr(name_of(from, calls[i].event), "LaunchKernel"))
            partial[calls[i].op] = true;
    for (size_t i = 0; i < from->calls->count; i++)
        if (calls[i].op != KM_NO_EVENT && partial[calls[i].op])
            calls[i].op = KM_NO_EVENT;
    free(partial);
}

static struct km_arguments arguments_of(const struct km_linking *from, const struct km_call *call)
{
    const struct km_host_event *events = from->host->events;
    const char *lists[5] = {"", "", "", "", ""};
    if (call->op != KM_NO_EVENT) {
        lists[0] = km_index_key(from->arguments, events[call->op].tag);
        for (int i = 1; i < 4; i++)
            lists[i] = strchr(lists[i - 1], '\0') + 1;
        if (call->outer != KM_NO_EVENT && !*lists[3] &&
            km_text_starts(name_of(from, call->op), name_of(from, call->outer)) &&
            km_text_ends(name_of(from, call->outer), "_backward"))
            lists[4] = km_index_key(from->arguments, events[call->outer].tag);
    }
    for (size_t i = 0; i < KM_COUNT(lists); i++)
        lists[i] = km_profile_text(from->profile, lists[i]);
    return (struct km_arguments){lists[0], lists[1], lists[2], lists[3], lists[4]};
}

/* Adds one call of an operator, from all that it launched. */
static void add_operator_call(const struct km_linking *from, const struct km_link *links,
                              size_t count)
{
    struct km_profile *profile = from->profile;
    const struct km_call *call = links->call;
    const struct km_record *record = &from->targets[links->target].record;
    struct km_operator like = {
        .calls = {.name = km_profile_text(profile,
                                          call->op == KM_NO_EVENT ? NULL : name_of(from, call->op)),
                  .process = record->process,
                  .range = call->path,
                  .rank = record->rank,
                  .source = (int)profile->source_count - 1,
                  .device = record->device},
        .arguments = arguments_of(from, call),
    };
    double ns = 0;
    for (size_t i = 0; i < count; i++) {
        const struct km_launched *target = &from->targets[links[i].target];
        if (links[i].ns < 0)
            return;
        ns += (double)links[i].ns;
        like.crosses_bus |= !target->record.name && target->activity != KM_DEVICE_COPIES;
    }
    struct km_operator *op = km_operators_add(&profile->operators, &like);
    km_operator_add_call(op, ns);
    for (size_t i = 0; i < count; i++)
        if (from->targets[links[i].target].record.name)
            km_operator_add_kernel(
                &profile->operators, op,
                (struct km_operator_kernel){links[i].kernel, 1, (double)links[i].ns});
}

static int by_operator(const void *left, const void *right)
{
    const uint32_t a = ((const struct km_link *)left)->call->op;
    const uint32_t b = ((const struct km_link *)right)->call->op;
    return KM_ORDER(a, b);
}

void km_link_operators(const struct km_linking *from, struct km_link *links, size_t count)
{
    disown_partial_calls(from);
    km_sort(links, count, sizeof *links, by_operator);
    if (!count || links->call->op == KM_NO_EVENT)
        return;
    for (size_t first = 0, next = 1; first < count; first = next++) {
        const uint32_t op = links[first].call->op;
        while (op != KM_NO_EVENT && next < count && links[next].call->op == op)
            next++;
        if (op != KM_NO_EVENT || from->targets[links[first].target].record.name)
            add_operator_call(from, &links[first], next - first);
    }
}
