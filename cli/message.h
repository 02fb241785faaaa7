/* Lines for the user on standard error, and the exit statuses. */
#pragma once

#include "support/error.h"

enum status { STATUS_DONE, STATUS_CHECK_FAILED, STATUS_BAD_INPUT, STATUS_UNAVAILABLE };

/* Prints "kmodel: ", the text with control characters replaced, and a newline. */
KM_PRINTF(1) void tell(const char *format, ...);
