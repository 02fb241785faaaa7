/* What does each register cap really give? This plans the builds and judges them; others run them.
 */
#pragma once

#include "analysis/analysis.h"
#include "model/profile/ptx.h"

/* A kernel's builds. The first has no cap, and the rest have ever lower ones. */
struct km_trial {
    const struct km_result *kernel;
    size_t first, count;
    struct km_launch launch; /* the kernel's, with a usual block if its own is unknown */
    int blocks_per_sm;       /* of that launch, with no cap */
    bool usual_block;
};

/* Zeroed, it is empty. */
struct km_trials {
    struct km_trial *items;
    size_t count;
    struct km_build *builds;
    size_t build_count;
};

/* The PTX from which a kernel can be compiled for its GPU, or NULL. */
const struct km_ptx *km_result_ptx(const struct km_result *kernel);

/* One build of each kernel that is PTX only; with `only_files`, of those from bare PTX files. */
struct km_trials km_plan_first_builds(const struct km_analysis *analysis, bool only_files);

/* Adds what those builds made to the profile, as if the input had held it. False if that is none.
 */
bool km_adopt_builds(const struct km_trials *trials, struct km_profile *profile);

/* For each kernel that has PTX, a build as it is and one at each cap that leaves room for a block
 * more. */
struct km_trials km_plan_caps(const struct km_analysis *analysis);

/* After those have run: fails unless some kernel compiled without a cap. */
bool km_check_trials(struct km_analysis *analysis, const struct km_trials *trials,
                     struct km_error *error);

/* The kernel's occupancy with a build's resources. It is all 0 if the build failed. */
struct km_occupancy km_build_occupancy(const struct km_trial *trial, const struct km_build *build);

/* The capped build that holds the most blocks with no more spills than without; or NULL. */
const struct km_build *km_free_build(const struct km_trials *trials, const struct km_trial *trial);

/* The one that gains a block with the fewest spills, or NULL. */
const struct km_build *km_cheapest_build(const struct km_trials *trials,
                                         const struct km_trial *trial);

void km_trials_free(struct km_trials *trials);
