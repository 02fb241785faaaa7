#pragma once

#include "analysis/checks/validation.h"
#include "analysis/view.h"

/* Every check of the view's devices and kernels. The caller calls km_checks_free(). */
struct km_checks km_run_checks(const struct km_view *view);
