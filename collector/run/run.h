/* One run of a program in one way of measuring: the user's, or that of the self-check. */
#pragma once

#include "collector/run/command.h"
#include "collector/run/logs.h"
#include "collector/run/ways.h"

/* Set the members above the blank line, and zero the rest. They are borrowed. */
struct km_run {
    const char *const *program; /* ends with NULL */
    const struct km_way *way;
    const struct km_plan *plan;
    const char *ncu;              /* for that way */
    const char *const *ncu_words; /* further ones */
    size_t ncu_word_count;
    int capability;   /* of all the GPUs, or 0 */
    int driver;       /* its version, or 0 */
    bool preload;     /* the plan's CUPTI, so that the program takes it for its own */
    bool is_launcher; /* the program starts a job */
    const char *keep; /* a folder under which the logs stay, or NULL */

    char *folder;
    struct km_command command;
    int wait_status; /* for the caller to set */
    struct km_outcome outcome;
};

/* Makes the command. For ncu `report` is a path without its extension, and no folder is made. */
bool km_run_rehearse(struct km_run *run, const char *report, struct km_error *error);

/* Makes the folder and the command, for the caller to run. */
bool km_run_prepare(struct km_run *run, struct km_error *error);

/* Adds what was measured to the profile, as a source of its own. Fails, saying why, if nothing was.
 */
bool km_run_read(struct km_run *run, struct km_profile *profile, struct km_error *error);

/* Removes the folder, unless it is to be kept. */
void km_run_free(struct km_run *run);
