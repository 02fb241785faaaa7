#include "model/timeline/recording.h"

#include <stdlib.h>
#include <string.h>

#include "model/timeline/causes.h"
#include "support/sort.h"

size_t km_recording_lane(struct km_recording *recording, const char *name, int rank, int device,
                         uint32_t process)
{
    char *key = km_format("%d %s", rank, name);
    size_t count = recording->lane_keys.count;
    const size_t number = km_index_add(&recording->lane_keys, key, strlen(key));
    free(key);
    if (number == count)
        *KM_APPEND(recording->lanes, count) = (struct km_lane){
            strchr(km_index_key(&recording->lane_keys, number), ' ') + 1, rank, device};
    struct km_lane *lane = &recording->lanes[number];
    if (!lane->process_count || lane->processes[lane->process_count - 1] != process)
        *KM_APPEND(lane->processes, lane->process_count) = process;
    return number;
}

void km_recording_add(struct km_recording *recording, size_t lane, enum km_activity activity,
                      int64_t start_ns, double seconds)
{
    struct km_lane *to = &recording->lanes[lane];
    if (seconds >= 0 && seconds * 1e9 < (double)KM_LONGEST_NS && start_ns <= KM_LATEST_NS &&
        start_ns >= -KM_LATEST_NS / 2)
        *KM_APPEND(to->events, to->event_count) = (struct km_gpu_event){
            start_ns, (uint64_t)(seconds * 1e9 + 0.5) & KM_LONGEST_NS, (uint16_t)activity};
}

void km_recording_add_kernel(struct km_recording *recording, size_t lane,
                             const struct km_kernel *kernel, int64_t start_ns, double seconds)
{
    const size_t slot = (uintptr_t)kernel->name / 8 % KM_COUNT(recording->known);
    if (recording->known[slot].name != kernel->name) {
        recording->known[slot].name = kernel->name;
        recording->known[slot].activity = km_kernel_activity(kernel->name);
    }
    km_recording_add(recording, lane, recording->known[slot].activity, start_ns, seconds);
}

enum km_activity km_transfer_activity(enum km_direction direction, bool pageable)
{
    if (direction == KM_PEER_TO_PEER)
        return KM_COMMUNICATION;
    if (direction == KM_DEVICE_TO_DEVICE || direction == KM_MEMSET)
        return KM_DEVICE_COPIES;
    return pageable ? KM_PAGEABLE_COPIES : KM_HOST_COPIES;
}

/* Summing up. Times here count from the lane's first event. */

struct sweep {
    int64_t span, now;
    int64_t until[KM_ACTIVITIES]; /* when the last event so far of each activity ends */
    int64_t exposed[KM_ACTIVITIES], total[KM_ACTIVITIES], idle, short_idle;
    double slices[KM_SLICES][KM_ACTIVITIES];
    size_t short_gaps;
    struct km_stretch *gaps; /* the long ones */
    size_t gap_count;
};

static void expose(struct sweep *sweep, int activity, int64_t end)
{
    const double scale = KM_SLICES / (double)sweep->span;
    const double from = (double)sweep->now * scale;
    const double to = (double)end * scale;
    for (int slice = (int)from; slice < to && slice < KM_SLICES; slice++)
        sweep->slices[slice][activity] +=
            (to < slice + 1 ? to : slice + 1) - (from > slice ? from : slice);
    sweep->exposed[activity] += end - sweep->now;
    sweep->now = end;
}

/* Gives out the time up to `end`, before which no further event starts. */
static void advance(struct sweep *sweep, int64_t end)
{
    for (int activity = 0; activity < KM_ACTIVITIES && sweep->now < end; activity++)
        if (sweep->until[activity] > sweep->now)
            expose(sweep, activity, sweep->until[activity] < end ? sweep->until[activity] : end);
    const int64_t gap = end - sweep->now;
    sweep->idle += gap;
    if (gap >= KM_SHORT_GAP_NS) {
        *KM_APPEND(sweep->gaps, sweep->gap_count) = (struct km_stretch){sweep->now, end};
    } else if (gap) {
        sweep->short_idle += gap;
        sweep->short_gaps++;
    }
    sweep->now = end;
}

static void sweep_lane(const struct km_lane *lane, struct sweep *sweep)
{
    const int64_t origin = lane->events[0].start;
    for (size_t i = 0; i < lane->event_count; i++) {
        const int64_t end = lane->events[i].start - origin + (int64_t)lane->events[i].ns;
        sweep->span = end > sweep->span ? end : sweep->span;
    }
    for (size_t i = 0; i < lane->event_count; i++) {
        const struct km_gpu_event *event = &lane->events[i];
        const int64_t start = event->start - origin;
        const int64_t end = start + (int64_t)event->ns;
        int64_t *until = &sweep->until[event->activity];
        advance(sweep, start);
        if (end > *until) {
            sweep->total[event->activity] += end - (start > *until ? start : *until);
            *until = end;
        }
    }
    advance(sweep, sweep->span);
}

static int earliest_first(const void *left, const void *right)
{
    const int64_t a = ((const struct km_gpu_event *)left)->start;
    const int64_t b = ((const struct km_gpu_event *)right)->start;
    return KM_ORDER(a, b);
}

static void sum_up(const struct sweep *sweep, struct km_timeline *timeline)
{
    timeline->span = (double)sweep->span / 1e9;
    timeline->idle = (double)sweep->idle / 1e9;
    timeline->short_gaps = sweep->short_gaps;
    timeline->short_gap_seconds = (double)sweep->short_idle / 1e9;
    for (int activity = 0; activity < KM_ACTIVITIES; activity++) {
        timeline->exposed[activity] = (double)sweep->exposed[activity] / 1e9;
        timeline->total[activity] = (double)sweep->total[activity] / 1e9;
        for (int slice = 0; slice < KM_SLICES; slice++)
            timeline->slices[slice][activity] =
                (uint8_t)fmin(round(100 * sweep->slices[slice][activity]), 100);
    }
}

static void finish_lane(struct km_lane *lane, struct km_host *host, struct km_profile *profile)
{
    struct sweep sweep = {0};
    km_sort(lane->events, lane->event_count, sizeof *lane->events, earliest_first);
    sweep_lane(lane, &sweep);
    struct km_timeline *timeline = KM_APPEND(profile->timelines, profile->timeline_count);
    timeline->name = km_profile_text(profile, lane->name);
    timeline->source = (int)profile->source_count - 1;
    timeline->device = lane->device;
    timeline->rank = lane->rank;
    for (size_t i = 0; i < lane->event_count; i++)
        timeline->launches += lane->events[i].activity == KM_KERNELS;
    sum_up(&sweep, timeline);
    km_explain_gaps(lane, host, sweep.gaps, sweep.gap_count, profile, timeline);
    free(sweep.gaps);
    free(lane->events);
    *lane = (struct km_lane){.processes = lane->processes};
}

void km_recording_finish(struct km_recording *recording, struct km_profile *profile)
{
    for (size_t i = 0; i < recording->lane_keys.count; i++)
        if (recording->lanes[i].event_count)
            finish_lane(&recording->lanes[i], &recording->host, profile);
}

void km_recording_free(struct km_recording *recording)
{
    for (size_t i = 0; i < recording->lane_keys.count; i++) {
        free(recording->lanes[i].events);
        free(recording->lanes[i].processes);
    }
    free(recording->lanes);
    km_index_free(&recording->lane_keys);
    km_host_free(&recording->host);
}
