/* Holding predictions against real runs. */
#pragma once

#include "analysis/checks/validation.h"
#include "analysis/view.h"

/*
 * Where sources have the same kernel and threads on different GPUs, clocks or launches, predicts
 * the later ones' times from the first's.
 */
void km_check_predictions(struct km_checks *checks, const struct km_view *view);
