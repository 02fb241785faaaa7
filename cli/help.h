/* --help, the man page and bash completion, all from the tables of commands and options. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

void print_overview(void);
void print_help(const struct command *command);
void print_manual(void);
void print_completion(void);
