/* --help, the man page and bash completion, all from the tables of commands and options. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

void print_overview(void);
void print_help(const struct command *command);
void print_manual(void);
void print_completion(void);

/* The text that the overview and the man page share. Each list ends with a NULL term. */
struct topic {
    const char *term, *text;
};

extern const char help_purpose[];
extern const struct topic help_files[], help_statuses[];
