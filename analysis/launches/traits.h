/* What was assumed of a launch, and why a figure of it is missing. */
#pragma once

#include "analysis/analysis.h"

enum km_trait {
    KM_TRAIT_NO_CODE,
    KM_TRAIT_NOT_COMPILED,
    KM_TRAIT_FAILS,
    KM_TRAIT_SPILLS,
    KM_TRAIT_NOT_SAVED,
    KM_TRAIT_PTX_ONLY,
    KM_TRAIT_NOT_IN_LOG,
    KM_TRAIT_BEST_BLOCK,
    KM_TRAIT_BOUND_BLOCK,
    KM_TRAIT_AT_BOUND,
    KM_TRAIT_FIXED_BLOCK,
    KM_TRAIT_NO_DYNAMIC_SHARED,
    KM_TRAIT_DECLARES_DYNAMIC,
    KM_TRAIT_OPT_IN,
    KM_TRAIT_DEBUG,
    KM_TRAIT_UNLINKED,
    KM_TRAIT_NEW_ARCHITECTURE,
    KM_TRAIT_NO_ARCHITECTURE,
    KM_TRAIT_LACKS_LAUNCH,
    KM_TRAIT_ROUNDED,
    KM_TRAIT_ASSUMED_REGISTERS,
    KM_TRAIT_MOVED,
    KM_TRAIT_STATED,
    KM_TRAIT_FROM_PTX,
    KM_TRAIT_OWN_SMS,
    KM_TRAIT_MAY_HOLD_TMEM,
    KM_TRAITS
};

/* For a result's `traits`. */
unsigned km_traits_of(const struct km_analysis *analysis, const struct km_result *kernel);

bool km_has_trait(const struct km_result *kernel, enum km_trait trait);

bool km_cannot_launch(const struct km_result *kernel);
