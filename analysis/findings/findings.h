/* The one ranked list of a run's findings. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/view.h"

/* The view has a kernel for each launch shape. The caller calls km_findings_free(). */
struct km_findings km_findings_of(const struct km_view *view);

/* Adds those about one kernel of the view, by kmodel's rules and the user's. */
void km_find_about(struct km_findings *findings, const struct km_view *view,
                   const struct km_result *kernel);
