/* From the words of a command line to its options. */
#pragma once

#include "cli/command.h"

/* Parses what follows the command's name. The caller frees `options->files`. */
bool parse_options(const struct command *command, int count, char **words, struct options *options,
                   struct km_error *error);
