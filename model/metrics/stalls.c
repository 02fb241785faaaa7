#include "model/metrics/stalls.h"

#include <stdlib.h>
#include <string.h>

#include "support/text.h"

const struct km_stall km_stalls[KM_STALL_REASONS] = {
    {"long scoreboard", true, "Waiting for a global, local or texture load",
     "Put more loads in flight: load several values per thread before using any, or use wider "
     "loads."},
    {"short scoreboard", true, "Waiting for shared memory or a special function",
     "Keep reused values in registers, and put independent work between a shared load and its "
     "use."},
    {"wait", true, "Waiting out the fixed latency of the instruction before",
     "Unroll, so that independent instructions fill the gaps."},
    {"barrier", true, "Waiting for the block's other warps",
     "Even out the work before each barrier, or use smaller blocks so that others can run."},
    {"branch resolving", true, "Waiting for a branch's target",
     "Unroll loops, and replace short branches by selects."},
    {"memory barrier", true, "Waiting on a fence",
     "Use fewer fences, or fences of a narrower scope."},
    {"warpgroup", true, "Waiting for a warpgroup's matrix instruction", NULL},
    {"math pipe throttle", false, "The arithmetic pipe is full", NULL},
    {"MIO throttle", false, "The queue for shared memory and special functions is full",
     "Use fewer and wider shared-memory accesses."},
    {"LG throttle", false, "The queue for global and local memory is full",
     "Use fewer and wider global accesses."},
    {"texture throttle", false, "The queue for textures, and on some GPUs FP64, is full", NULL},
    {"no instruction", false, "The next instruction is not in the cache yet",
     "Unroll less, or give each thread more to do if the kernel is short."},
    {"constant miss", false, "Waiting for a constant that is not in the cache", NULL},
    {"drain", false, "Waiting for stores to finish after the exit", NULL},
    {"dispatch", false, "The dispatcher held the instruction back", NULL},
    {"sleeping", false, "Asleep or yielding", NULL},
    {"not selected", false, "Ready, but another warp issued; there are warps to spare", NULL},
};

const struct km_stall *km_stall_find(const char *reason)
{
    /* Samples say "no_instructions" where the counters say "no_instruction". */
    const int length = (int)strlen(reason) - km_text_equal(reason, "no_instructions");
    char *wanted = km_format("_stalled_%.*s_per_", length, reason);
    const struct km_stall *found = NULL;
    for (int i = 0; i < KM_STALL_REASONS && !found; i++)
        if (strstr(km_metric_spell((enum km_quantity)(KM_Q_STALL + i), KM_FORM_RATIO, 0).text,
                   wanted))
            found = &km_stalls[i];
    free(wanted);
    return found;
}

double km_stall_share(const struct km_readings *readings, int reason)
{
    double all = 0;
    for (int i = 0; i < KM_STALL_REASONS; i++)
        all += km_or_zero(km_read(readings, KM_Q_STALL + i));
    return km_read(readings, KM_Q_STALL + reason) /
           fmax(all, km_read(readings, KM_Q_CYCLES_PER_ISSUE));
}

const struct km_stall *km_leading_stall(const struct km_readings *readings, double *share)
{
    int leader = KM_UNKNOWN;
    double most = 0;
    for (int reason = 0; reason < KM_STALL_REASONS; reason++) {
        const double cycles = km_read(readings, KM_Q_STALL + reason);
        leader = cycles > most ? reason : leader;
        most = fmax(most, cycles);
    }
    *share = most > 0 ? km_stall_share(readings, leader) : NAN;
    return most > 0 ? &km_stalls[leader] : NULL;
}
