/* The one ranked list of a run's findings. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/view.h"

/* The view has a kernel for each launch shape. The caller calls km_findings_free(). */
struct km_findings km_findings_of(const struct km_view *view);
