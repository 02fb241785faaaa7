/* How long one launch's work keeps each part of a GPU busy. Private to this folder. */
#pragma once

#include "model/prediction/forecast.h"

/* The device's pace, with typical figures where it has none. */
struct km_pace km_pace_of(const struct km_device *device);

/* The share of the launch's work that falls to the busiest SM. */
double km_busiest_share(const struct km_site *site);

/* The time that a byte of the program's takes to cross the DRAM bus, or NaN. */
double km_dram_byte_seconds(const struct km_site *site);

/* The bytes that the program moved, without those of in-band ECC. */
double km_program_bytes(const struct km_demand *demand, const struct km_site *from);

/* FLOPs per cycle of an SM, by another unit if the GPU lacks that precision's own; else 0. */
double km_flops_per_cycle(const struct km_device *device, enum km_precision precision);

/*
 * Fills in the busy times, rounds and occupancy of work that was measured in `from` and runs in
 * `on`. With `cached`, its bytes come from L2 and not from DRAM.
 */
void km_find_busy_times(const struct km_demand *demand, const struct km_site *from,
                        const struct km_site *on, bool cached, struct km_breakdown *breakdown);
