/*
 * Only the threads that feed the GPU can keep it waiting. An idle moment belongs to the outermost
 * of their events in which nothing was launched, such as a data loader or cudaMalloc: what happens
 * inside that is detail. Failing that, it belongs to the innermost event that was open.
 */
#include "model/timeline/causes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

/* Idle nanoseconds under one name. */
struct tally {
    int64_t in_all, in_gap;
    size_t gap; /* the one that `in_gap` is about */
};

struct leader {
    int64_t ns;
    uint32_t name;
};

struct walk {
    const struct km_host *host;
    const struct km_stretch *gaps;
    size_t gap_count, gap;
    int64_t origin, now;
    struct tally *tallies;  /* by name */
    struct leader *leaders; /* by gap */
    size_t *open;           /* events, in the order in which they started */
    size_t depth;
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Gives a name the idle part of the time from now to `end`. */
static void credit(struct walk *walk, uint32_t name, int64_t end)
{
    struct tally *tally = &walk->tallies[name];
    while (walk->gap < walk->gap_count && walk->gaps[walk->gap].end <= walk->now)
        walk->gap++;
    for (size_t i = walk->gap; i < walk->gap_count && walk->gaps[i].start < end; i++) {
        const int64_t from = walk->gaps[i].start > walk->now ? walk->gaps[i].start : walk->now;
        const int64_t ns = earlier(walk->gaps[i].end, end) - from;
        tally->in_all += ns;
        tally->in_gap = (tally->gap == i ? tally->in_gap : 0) + ns;
        tally->gap = i;
        if (tally->in_gap > walk->leaders[i].ns)
            walk->leaders[i] = (struct leader){tally->in_gap, name};
    }
    walk->now = end;
}

static void walk_to(struct walk *walk, int64_t time)
{
    while (walk->depth && walk->now < time) {
        const struct km_host_event *event = &walk->host->events[walk->open[walk->depth - 1]];
        const int64_t end = km_host_end(event) - walk->origin;
        if (end > walk->now)
            credit(walk, event->name, earlier(end, time));
        walk->depth -= end <= time;
    }
    walk->now = time;
}

/* By thread, whether it is one of the lane's processes and launches anything. The caller frees. */
static bool *feeding_threads(const struct km_lane *lane, const struct km_host *host)
{
    bool *feeds = km_alloc(host->thread_keys.count, sizeof *feeds);
    struct km_index processes = {0};
    for (size_t i = 0; i < lane->process_count; i++)
        km_index_add(&processes, &lane->processes[i], sizeof *lane->processes);
    for (size_t i = 0; i < host->count; i++)
        feeds[host->events[i].thread] |= host->events[i].kind == KM_HOST_LAUNCH;
    for (size_t i = 0; i < host->thread_keys.count; i++) {
        const struct km_thread *thread = &host->threads[i];
        feeds[i] = (feeds[i] || thread->id == KM_ANY_THREAD) &&
                   km_index_find(&processes, &thread->process, sizeof(uint32_t)) != KM_NOT_FOUND;
    }
    km_index_free(&processes);
    return feeds;
}

static void walk_events(struct walk *walk, const bool *feeds)
{
    const struct km_host *host = walk->host;
    const struct km_host_event *events = host->events;
    int64_t covered = INT64_MIN; /* the end of the last event in which nothing was launched */
    for (size_t i = 0, launch = 0; i < host->count; i++) {
        const struct km_host_event *event = &events[i];
        /* The profiler's own mark of a step is open all the time, and explains nothing. */
        if (!feeds[event->thread] || km_host_end(event) <= covered ||
            (event->kind == KM_HOST_RANGE &&
             km_text_starts(km_index_key(&host->names, event->name), "ProfilerStep#")))
            continue;
        while (launch < host->count && (launch <= i || events[launch].kind != KM_HOST_LAUNCH ||
                                        !feeds[events[launch].thread]))
            launch++;
        if (event->kind == KM_HOST_LAUNCH || launch == host->count ||
            events[launch].start >= km_host_end(event))
            covered = km_host_end(event);
        walk_to(walk, event->start - walk->origin);
        walk->open[walk->depth++] = i;
    }
    walk_to(walk, INT64_MAX);
}

/* Makes room among the `most` largest of `count` items, and gives the place for this `size`. */
static size_t place_among(int64_t *sizes, size_t *items, size_t *count, size_t most, int64_t size)
{
    size_t place = *count;
    for (; place > 0 && sizes[place - 1] < size; place--) {
        sizes[place] = sizes[place - 1];
        items[place] = items[place - 1];
    }
    sizes[place] = size;
    *count += *count < most;
    return place;
}

static struct km_idle_cause cause_of(const struct km_host *host, struct leader leader,
                                     struct km_profile *profile)
{
    const char *name = leader.ns ? km_index_key(&host->names, leader.name) : NULL;
    return (struct km_idle_cause){km_profile_text(profile, name), (double)leader.ns / 1e9};
}

static void keep_gaps(const struct walk *walk, struct km_profile *profile, struct km_timeline *to)
{
    int64_t ns[KM_LONGEST_GAPS + 1] = {0};
    size_t gaps[KM_LONGEST_GAPS + 1] = {0};
    for (size_t i = 0; i < walk->gap_count; i++)
        gaps[place_among(ns, gaps, &to->gap_count, KM_LONGEST_GAPS,
                         walk->gaps[i].end - walk->gaps[i].start)] = i;
    for (size_t i = 0; i < to->gap_count; i++)
        to->gaps[i] =
            (struct km_idle_gap){(double)walk->gaps[gaps[i]].start / 1e9, (double)ns[i] / 1e9,
                                 cause_of(walk->host, walk->leaders[gaps[i]], profile)};
}

/* The length of a name without the number that counts it, as in "load 12" or "step_3". */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length && strchr(" _#", name[length - 1]) ? length : strlen(name);
}

/* Names that differ only in their number are one cause. */
static void keep_causes(const struct walk *walk, struct km_profile *profile, struct km_timeline *to)
{
    const struct km_index *names = &walk->host->names;
    struct km_index stems = {0};
    struct leader *sums = km_alloc(names->count, sizeof *sums); /* each with one of its names */
    bool *several = km_alloc(names->count, sizeof *several);
    for (size_t i = 0; i < names->count; i++) {
        if (!walk->tallies[i].in_all)
            continue;
        const char *name = km_index_key(names, i);
        const size_t stem = km_index_add(&stems, name, stem_length(name));
        several[stem] = sums[stem].ns > 0;
        sums[stem] = (struct leader){sums[stem].ns + walk->tallies[i].in_all, (uint32_t)i};
    }
    int64_t ns[KM_IDLE_CAUSES + 1] = {0};
    size_t kept[KM_IDLE_CAUSES + 1] = {0};
    for (size_t i = 0; i < stems.count; i++)
        kept[place_among(ns, kept, &to->cause_count, KM_IDLE_CAUSES, sums[i].ns)] = i;
    for (size_t i = 0; i < to->cause_count; i++) {
        char *pattern = km_format("%s<number>", km_index_key(&stems, kept[i]));
        const char *name = several[kept[i]] ? pattern : km_index_key(names, sums[kept[i]].name);
        to->causes[i] = (struct km_idle_cause){km_profile_text(profile, name), (double)ns[i] / 1e9};
        free(pattern);
    }
    free(several);
    free(sums);
    km_index_free(&stems);
}

void km_explain_gaps(const struct km_lane *lane, struct km_host *host,
                     const struct km_stretch *gaps, size_t gap_count, struct km_profile *profile,
                     struct km_timeline *timeline)
{
    if (!gap_count)
        return;
    struct walk walk = {host, gaps, gap_count, .origin = lane->events[0].start, .now = INT64_MIN};
    walk.tallies = km_alloc(host->names.count, sizeof *walk.tallies);
    walk.leaders = km_alloc(gap_count, sizeof *walk.leaders);
    walk.open = km_resize(NULL, host->count, sizeof *walk.open);
    km_host_sort(host);
    bool *feeds = feeding_threads(lane, host);
    walk_events(&walk, feeds);
    keep_gaps(&walk, profile, timeline);
    keep_causes(&walk, profile, timeline);
    free(feeds);
    free(walk.tallies);
    free(walk.leaders);
    free(walk.open);
}
