/*
 * How one GPU spent a traced run. It is a summary of fixed size, which a km_recording
 * (model/timeline/recording.h) makes from any number of launches. All times are in seconds.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Where several activities overlap, the moment belongs to the first of them in this order. */
enum km_activity {
    KM_KERNELS,
    KM_COMMUNICATION, /* collectives, and copies between GPUs */
    KM_PAGEABLE_COPIES,
    KM_HOST_COPIES,   /* other copies to or from the host */
    KM_DEVICE_COPIES, /* copies within the GPU, and memsets */
    KM_ACTIVITIES
};

enum { KM_LONGEST_GAPS = 5, KM_IDLE_CAUSES = 5, KM_SLICES = 480 };

/* A shorter gap than this is the cost of launching. A longer one has a cause on the host. */
enum { KM_SHORT_GAP_NS = 200000 };

/* Time in which the GPU was idle and the host was in one range, operator or call. */
struct km_idle_cause {
    const char *host; /* NULL if the source does not say */
    double seconds;
};

struct km_idle_gap {
    double start, seconds;      /* `start` counts from the GPU's first activity */
    struct km_idle_cause cause; /* the one that took the most of it */
};

struct km_timeline {
    const char *name; /* "GPU 0" */
    int source, device, rank;
    double span, idle;
    double exposed[KM_ACTIVITIES]; /* the moments that belong to each; with `idle`, the span */
    double total[KM_ACTIVITIES];   /* the union of each, whatever else ran */
    size_t launches;
    size_t short_gaps;
    double short_gap_seconds;
    size_t gap_count, cause_count;
    struct km_idle_gap gaps[KM_LONGEST_GAPS];    /* longest first */
    struct km_idle_cause causes[KM_IDLE_CAUSES]; /* over all long gaps, largest first */
    uint8_t slices[KM_SLICES][KM_ACTIVITIES];    /* `exposed` in equal parts of the span, in % */
};

/* "kernels", "communication", "pageable_copies"... */
const char *km_activity_name(enum km_activity activity);

/* KM_COMMUNICATION for the name of a collective's kernel, else KM_KERNELS. */
enum km_activity km_kernel_activity(const char *name);
