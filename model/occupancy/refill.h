/* The occupancy that is lost while one block's place passes to the next. */
#pragma once

/*
 * The share of km_expected_occupancy() that remains for a launch of that many cycles, in which an
 * SM runs `rounds` of blocks one after another. It is 1 if either is unknown.
 */
double km_refill_share(double cycles, double rounds, int warps_per_block);
