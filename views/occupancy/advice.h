/* One launch, in sentences. */
#pragma once

#include "model/result.h"
#include "views/document.h"

/* Its occupancy, what would change it, and how its grid fills the GPU. `wanted` blocks may be 0. */
void say_launch(struct document *document, const char *subject, const struct km_result *kernel,
                int wanted, bool recompiles);

/* The arithmetic behind each limit. */
void say_arithmetic(struct document *document, const struct km_result *kernel);
