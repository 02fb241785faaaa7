#pragma once

#include "collector/run/known.h"
#include "support/error.h"

/* Does the work of the self-check, plainly or in a graph. */
enum km_known_status km_run_known(bool graph, struct km_error *error);
