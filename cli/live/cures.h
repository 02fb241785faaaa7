/* The collector's messages say what to do, and know no options. */
#pragma once

#include "support/memory.h"

/* The text, with the option named after each phrase of collector/run/cures.h. */
const char *with_options(struct km_arena *arena, const char *text);
