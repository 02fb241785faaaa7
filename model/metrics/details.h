/* The figures of `report --details`, from the raw metrics of a kernel's typical launch. */
#pragma once

#include "model/result.h"
#include "support/units.h"

struct km_detail {
    const char *section;
    char name[96];
    double value;
    enum km_unit unit;
    const char *meaning;
};

enum { KM_MOST_DETAILS = 128 };

/* Fills in those that the kernel has counters for, section by section, and returns how many. */
size_t km_kernel_details(const struct km_result *kernel, const struct km_device *device,
                         struct km_detail details[KM_MOST_DETAILS]);

/* The counters behind the details and findings, ending with NULL. The caller frees the array. */
const char **km_detail_metrics(void);

/* The figures that findings, checks and the report's page build on. */
enum km_gauge {
    KM_GAUGE_FP64_PIPE,
    KM_GAUGE_FMA_PIPE,
    KM_GAUGE_ALU_PIPE,
    KM_GAUGE_DRAM_READ,
    KM_GAUGE_DRAM_WRITE,
    KM_GAUGE_L2_READ,  /* bytes from L2 to L1 */
    KM_GAUGE_L2_WRITE, /* bytes from L1 to L2 */
    KM_GAUGE_L1_HITS,
    KM_GAUGE_L2_HITS,
    KM_GAUGE_GLOBAL_LOADS, /* bytes of the sectors that they touch */
    KM_GAUGE_GLOBAL_STORES,
    KM_GAUGE_LOCAL_BYTES,
    KM_GAUGE_SECTORS_NEEDED, /* as a share of those fetched */
    KM_GAUGE_WAVEFRONTS,
    KM_GAUGE_CONFLICTS,
    KM_GAUGE_ISSUING,
    KM_GAUGE_ACTIVE_THREADS,
    KM_GAUGE_FUSED_SHARE
};

/* NaN where the counters are missing. */
double km_gauge(const struct km_result *kernel, enum km_gauge gauge);

/* Why warps wait. */
struct km_stall {
    const char *name, *metric;
    bool is_latency; /* more warps would cover it */
    const char *meaning;
    const char *cure; /* may be NULL */
};

/* The reason that holds warps the longest, and its share of their time. NULL without counters. */
const struct km_stall *km_leading_stall(const struct km_result *kernel, double *share);
