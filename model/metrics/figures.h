/* The tables behind details.h. */
#pragma once

#include "model/metrics/details.h"

#define KM_OF_ELAPSED ".avg.pct_of_peak_sustained_elapsed"
#define KM_CYCLES_PER_ISSUE "smsp__average_warp_latency_per_inst_issued.ratio"
#define KM_SPEED_OF_LIGHT "Speed of light"
#define KM_SCHEDULER "Scheduler"
#define KM_INSTRUCTION_MIX "Instruction mix"

enum { KM_FORMULA_TERMS = 3 };

/* scale x (sum - less) / over. Of rows in a run with one name, the first that has its metrics
 * counts. */
struct km_formula {
    const char *section, *name;
    int gauge; /* or KM_UNKNOWN */
    enum km_unit unit;
    double scale;
    const char *meaning;
    const char *sum[KM_FORMULA_TERMS], *over[KM_FORMULA_TERMS], *less[KM_FORMULA_TERMS];
};

/* Each ends with a zeroed row. */
extern const struct km_formula km_formulas[];
extern const struct km_stall km_stalls[];
