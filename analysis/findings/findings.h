/* Why a kernel is slow, and what to try. */
#pragma once

#include "model/result.h"

struct km_finding {
    const char *id; /* "bank_conflicts" */
    const char *title;
    char evidence[224];
    double gain; /* the share of its time that mending this could save at most */
    const char *advice;
    bool needs_source; /* the next step is to find the line in a source view */
};

enum { KM_MOST_FINDINGS = 3 };

/* The findings with the highest gain, best first. Returns how many. */
size_t km_kernel_findings(const struct km_result *kernel, const struct km_device *device,
                          struct km_finding findings[KM_MOST_FINDINGS]);

enum km_outlook { KM_HELP_UNKNOWN, KM_HELP_NO, KM_HELP_UNLIKELY, KM_HELP_LIKELY };

/* Would more occupancy help? `reason` says why, or which counters are missing. */
enum km_outlook km_occupancy_outlook(const struct km_result *kernel, const struct km_device *device,
                                     const char **reason);

const char *km_outlook_name(enum km_outlook outlook);

/* The roofs that the kernel's own launch allows. */
struct km_launch_ceiling {
    double flops;     /* the compute roof of the SMs that get a block */
    double bandwidth; /* what calibration reached with as many warps; NaN without one */
};

struct km_launch_ceiling km_launch_ceiling_of(const struct km_result *kernel,
                                              const struct km_device *device);
