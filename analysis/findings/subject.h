/*
 * What every rule works from. A rule says how much time its fault costs. A cure cannot take the
 * kernel below what the units that it does not relieve need, so no gain is claimed beyond the
 * headroom of the busiest of those.
 */
#pragma once

#include "analysis/findings/finding.h"
#include "model/metrics/readings.h"

struct km_subject {
    struct km_findings *findings; /* owns the texts */
    const struct km_result *kernel;
    const struct km_roofline *roofline;
    struct km_readings typical;
    double whole_seconds; /* of all kernels */
    /* Each unit's share of its peak. An unknown share is 0. */
    double busiest, dram, l2, l1, issue, fp64, arithmetic;
};

/* Fills in the finding's evidence and advice, and returns its gain; or returns 0. */
typedef double km_rule(const struct km_subject *s, struct km_finding *finding);

void km_subject_init(struct km_subject *s, struct km_findings *findings,
                     const struct km_result *kernel, double whole_seconds);

/* A fault's cost, as far as the other units leave room. 0 if it is unknown. */
double km_gain_within(double cost, double other_units);

/* Adds a figure to a finding, and returns its value. */
double km_cite(struct km_finding *finding, const char *name, double value);
