/* Rules about what a kernel's instructions do. */
#pragma once

#include "analysis/findings/subject.h"

km_rule km_rule_uncoalesced, km_rule_little_reuse, km_rule_bank_conflicts, km_rule_local_memory,
    km_rule_fp64, km_rule_divergence, km_rule_unfused, km_rule_stalls;
