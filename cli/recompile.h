/* Running ptxas for the occupancy command. */
#pragma once

#include "analysis/recompile.h"
#include "cli/session.h"

/*
 * Gives the kernels of bare PTX files their real resources, and analyses the profile again. With
 * --recompile it does so for all that are PTX only, and then builds `trials` at each cap.
 */
bool recompile(struct session *session, struct km_trials *trials);
