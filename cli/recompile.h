/* Running ptxas for the commands that check launches. */
#pragma once

#include "analysis/recompile.h"
#include "cli/session.h"

/*
 * Gives the kernels of bare PTX files their real resources, and analyses the profile again. If
 * `asked` it does so for all that are PTX only; if not, ptxas may be missing, and they stay so.
 */
bool build_ptx_only(struct session *session, bool asked, struct km_profile *profile,
                    struct km_analysis *analysis);

/* That for the session's own profile. With --recompile it then builds `trials` at each cap. */
bool recompile(struct session *session, struct km_trials *trials);
