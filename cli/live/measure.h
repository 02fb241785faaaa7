/* One run of a program under --measure. */
#pragma once

#include "cli/live/options.h"
#include "model/profile/profile.h"

/*
 * Runs the program and adds what was measured to the profile. `wait_status` is set even on
 * failure, to 0 if the program never started. A dry run succeeds and adds nothing. Signals stay
 * held until km_command_release_signals().
 */
bool measure_program(const struct measure_options *options, const struct measure_request *request,
                     struct km_profile *profile, int *wait_status, struct km_error *error);
