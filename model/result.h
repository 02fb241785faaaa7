/* What the model makes of one kernel. */
#pragma once

#include "model/profile/kernel.h"
#include "model/roofline/work.h"
#include "model/stats/times.h"

struct km_operator_work;

struct km_result {
    /* An entry of the profile, or one that the analysis made by merging or by changing a launch. */
    const struct km_kernel *facts;
    const struct km_operator_work *op; /* set if the facts are the calls of an operator */
    const struct km_device *gpu;
    const struct km_counts *declared; /* the work that the user expects of it, or NULL */
    const char *label;                /* a short name, distinct from that of any other function */
    size_t index;      /* among the analysis's results; if merged, that of its longest member */
    unsigned traits;   /* bit `1 << trait` for each km_trait of its launch */
    bool ranks_merged; /* it stands for several ranks of a job */
    struct km_times seconds;
    bool has_occupancy;
    struct km_figure theoretical; /* that of `occupancy`, with its standing */
    struct km_occupancy occupancy;
    double expected_occupancy;
    int clusters;
    struct km_roofline *roofline; /* NULL if it was never launched */
};

/* Its achieved occupancy, or NaN. */
double km_kernel_achieved(const struct km_result *kernel);
