/* The commands. Each is a file in commands/, and a row of the table in main.c. */
#pragma once

#include "cli/session.h"

struct command {
    const char *name;
    const char *arguments;
    const char *summary;
    const char *examples[6]; /* what follows "kmodel NAME"; ends with NULL */
    unsigned groups;         /* bit `1 << group` for each group of options that it takes */
    int (*run)(struct session *session); /* returns the exit status */
};

#define TAKES(group) (1U << GROUP_##group)
#define TAKES_KERNELS                                                                              \
    (TAKES(INPUT) | TAKES(FORMAT) | TAKES(SAVE) | TAKES(CHART) | TAKES(PROGRAM) | TAKES(MEASURE))

extern const struct command occupancy_command, roofline_command, report_command, source_command,
    predict_command, validate_command, diff_command, devices_command, doctor_command;

extern const struct command *const commands[]; /* ends with NULL */
