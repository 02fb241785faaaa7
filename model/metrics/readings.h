/* The one evaluator: any quantity of the registry, from whichever metrics a launch has. */
#pragma once

#include <stdint.h>

#include "model/metrics/registry.h"

struct km_readings {
    const struct km_sample *sample;
    double seconds, sm_hz;
    double sm_cycles;                       /* from start to end */
    double active_share;                    /* of those, in which the average SM held a warp */
    uint16_t forms[KM_QUANTITIES];          /* bit `1 << form` for each that the sample has */
    uint32_t best[KM_QUANTITIES][KM_FORMS]; /* for those, the index of the best metric */
};

/* The readings borrow the sample. */
void km_read_sample(const struct km_sample *sample, struct km_readings *readings);

/*
 * A quantity in base units, or NaN: the launch's total of a count, the share of its peak that a
 * unit was busy from start to end, the rate of a clock, or else the plain value.
 */
double km_read(const struct km_readings *readings, int quantity);

/* Only in that form. A share is a ratio, whatever the quantity's unit. */
double km_read_form(const struct km_readings *readings, int quantity, enum km_form form);

const char *km_read_text(const struct km_readings *readings, int quantity);

/* One quantity of a sample. */
double km_sample_read(const struct km_sample *sample, int quantity);
