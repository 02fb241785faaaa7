/* Nsight Compute as the back end. */
#pragma once

#include "collector/run/command.h"
#include "collector/run/plan.h"

/*
 * The path of an ncu that can count on that compute capability (0 if unknown), which the caller
 * frees. `chosen` is the user's, or NULL. One that is `proven` is not asked for its version.
 */
char *km_ncu_find(const char *chosen, int capability, bool proven, struct km_error *error);

/* Adds ncu and the options that carry out the plan. `report` is a path without its extension. */
bool km_ncu_command(const char *ncu, const struct km_plan *plan, int capability, const char *report,
                    struct km_command *command, struct km_error *error);
