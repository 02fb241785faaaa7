/* Rules about how a kernel's blocks fill the GPU. */
#pragma once

#include "analysis/findings/subject.h"

km_rule km_rule_small_grid, km_rule_tail, km_rule_idle_sms, km_rule_achieved_occupancy,
    km_rule_low_occupancy, km_rule_short_launches;

/* The share of its time that a launch would take even if it did nothing. */
double km_launch_overhead(const struct km_subject *s);
