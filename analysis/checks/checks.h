#pragma once

#include "analysis/checks/validation.h"
#include "cli/session.h"

/* Every check of the view's devices and kernels. The caller calls km_checks_free(). */
struct km_checks run_checks(const struct session *session, const struct km_view *view);
