#include "model/metrics/tallies.h"

#include <stdio.h>
#include <string.h>

#include "model/metrics/registry.h"
#include "support/text.h"

/* After the present name come those of Nsight Compute 2020.3 to 2021.1, and of 2020.2. */
static const char *const spellings[KM_TALLIES][3] = {
    [KM_TALLY_INSTRUCTIONS] = {"inst_executed"},
    [KM_TALLY_THREADS] = {"thread_inst_executed_true"},
    [KM_TALLY_SECTORS] = {"memory_l2_theoretical_sectors_global", "memory_l2_sectors_global",
                          "memory_l2_transactions_global"},
    [KM_TALLY_IDEAL_SECTORS] = {"memory_l2_theoretical_sectors_global_ideal",
                                "memory_l2_sectors_global_ideal",
                                "memory_ideal_l2_transactions_global"},
    [KM_TALLY_LOCAL_SECTORS] = {"memory_l2_theoretical_sectors_local", "memory_l2_sectors_local"},
    [KM_TALLY_WAVEFRONTS] = {"memory_l1_wavefronts_shared", "memory_l1_sectors_shared",
                             "memory_shared_transactions"},
    [KM_TALLY_IDEAL_WAVEFRONTS] = {"memory_l1_wavefronts_shared_ideal",
                                   "memory_l1_sectors_shared_ideal",
                                   "memory_ideal_shared_transactions"},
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
    for (int tally = 0; tally < KM_TALLIES; tally++)
        for (size_t i = 0; i < KM_COUNT(*spellings) && spellings[tally][i]; i++)
            if (strcmp(metric, spellings[tally][i]) == 0)
                return (enum km_tally)tally;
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
