/* Running the measured program as if kmodel were not there. */
#pragma once

#include "support/memory.h"

/* A zeroed command is empty. */
struct km_command {
    const char **words; /* end with NULL */
    size_t word_count;
    const char **variables; /* NAME=VALUE, each in place of any that is inherited */
    size_t variable_count;
    bool output_to_stderr;
    struct km_arena arena;
};

KM_PRINTF(2) void km_command_add(struct km_command *command, const char *format, ...);
void km_command_add_all(struct km_command *command, const char *const *words);

/* Adds a program and its arguments. As a shell does, it has sh run a script that has no "#!". */
void km_command_add_program(struct km_command *command, const char *const *words);

void km_command_set(struct km_command *command, const char *name, const char *value);

/* Words as a shell would need them, in one line of clean text that the caller frees. */
char *km_command_line(const char *const *words);

/* The path of a program as a shell would find it, which the caller frees. NULL on failure. */
char *km_command_find(const char *program, struct km_error *error);

/*
 * Runs the command to its end, calling `tick` a few times a second. Signals that are meant to stop
 * it reach it, and do not stop kmodel. Gives a status as waitpid() does.
 */
bool km_command_run(const struct km_command *command, void (*tick)(void *), void *context,
                    int *wait_status, struct km_error *error);

/* Runs a command of kmodel's own, with its output in a file. Fails if it has to be killed. */
bool km_command_try(const struct km_command *command, const char *output, int seconds,
                    int *wait_status, struct km_error *error);

/* Signals that come after the command's end wait for this call. Make it once the run is saved. */
void km_command_release_signals(void);

void km_command_free(struct km_command *command);
