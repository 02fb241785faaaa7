/* Telling the user how a measured program is getting on. */
#pragma once

#include "collector/run/command.h"

/* Runs the command, and follows the logs that appear in `folder`. */
bool run_with_progress(const struct km_command *command, const char *folder, int *wait_status,
                       struct km_error *error);
