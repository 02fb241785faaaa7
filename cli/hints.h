/* What to type about a caveat or a refusal. The layers below give its code, and know no options. */
#pragma once

#include "support/memory.h"

/* NULL if there is none. One that starts with ";" continues the sentence before it. */
const char *hint_for(const char *code);

/* A message of the collector, with the option named after each phrase of collector/run/cures.h. */
const char *with_options(struct km_arena *arena, const char *text);
