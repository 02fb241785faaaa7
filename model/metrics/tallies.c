#include "model/metrics/tallies.h"

#include <stdio.h>
#include <string.h>

#include "model/metrics/registry.h"
#include "support/text.h"

/*
 * The registry has the names of those that are also a quantity of the whole kernel. The others are
 * here, and are mostly those of Nsight Compute 2020.2 to 2021.1.
 */
static const struct {
    enum km_quantity quantity;
    const char *others[2];
} tallies[KM_TALLIES] = {
    [KM_TALLY_INSTRUCTIONS] = {KM_Q_INSTRUCTIONS},
    [KM_TALLY_THREADS] = {KM_Q_THREAD_INSTRUCTIONS},
    [KM_TALLY_SECTORS] = {KM_Q_SECTORS, {"memory_l2_transactions_global"}},
    [KM_TALLY_IDEAL_SECTORS] = {KM_Q_IDEAL_SECTORS, {"memory_ideal_l2_transactions_global"}},
    [KM_TALLY_LOCAL_SECTORS] = {KM_Q_NONE,
                                {"memory_l2_theoretical_sectors_local", "memory_l2_sectors_local"}},
    [KM_TALLY_WAVEFRONTS] = {KM_Q_SOURCE_WAVEFRONTS,
                             {"memory_l1_sectors_shared", "memory_shared_transactions"}},
    [KM_TALLY_IDEAL_WAVEFRONTS] = {KM_Q_IDEAL_WAVEFRONTS,
                                   {"memory_l1_sectors_shared_ideal",
                                    "memory_ideal_shared_transactions"}},
};

/* The second is Pascal's. */
static const char *const sample_prefixes[] = {"smsp__pcsamp_warps_issue_stalled_",
                                              "smsp__pcsamp_warp_stall_"};

enum km_tally km_tally_of(const char *metric, const char **stall)
{
    for (size_t i = 0; i < KM_COUNT(sample_prefixes); i++)
        if (km_text_starts(metric, sample_prefixes[i]) && !km_text_ends(metric, "_not_issued")) {
            *stall = metric + strlen(sample_prefixes[i]);
            return KM_TALLY_SAMPLES;
        }
    if (strstr(metric, "__")) /* a counter of a unit, whose instances are no instructions */
        return KM_TALLIES;
    struct km_metric_name name = {metric, strlen(metric)};
    km_metric_classify(&name);
    const enum km_quantity quantity = km_metric_form(&name) ? KM_Q_NONE : km_metric_quantity(&name);
    for (enum km_tally tally = 0; tally < KM_TALLIES; tally++)
        if ((quantity && quantity == tallies[tally].quantity) ||
            km_text_equal(metric, tallies[tally].others[0]) ||
            km_text_equal(metric, tallies[tally].others[1]))
            return tally;
    return KM_TALLIES;
}

/* Samples and counters spell a reason alike, but for two. */
const struct km_stall *km_sampled_stall(const char *reason)
{
    static const char *const others[][2] = {{"no_instructions", "no_instruction"},
                                            {"warpgroup_arrive", "gmma"}};
    char part[64];
    for (size_t i = 0; i < KM_COUNT(others); i++)
        reason = strcmp(reason, others[i][0]) == 0 ? others[i][1] : reason;
    snprintf(part, sizeof part, "_stalled_%s_per_", reason);
    for (const struct km_registry_row *row = km_registry; row->name; row++) {
        const int number = row->quantity - KM_Q_STALL;
        if (number >= 0 && number < KM_STALL_REASONS && strstr(row->name, part))
            return &km_stalls[number];
    }
    return NULL;
}
