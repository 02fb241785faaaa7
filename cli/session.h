/* The flow that all commands share: read, match devices, filter, model; then save, show and draw.
 */
#pragma once

#include "cli/options.h"
#include "views/render/render.h"

/* A device that --device named. */
struct asked_device {
    struct km_device device;
    int own;                   /* the index of the input's GPU that it is, or KM_UNKNOWN */
    const char *contradiction; /* why it is not the input's GPU, if the input has one */
};

struct session {
    struct options *options;
    struct km_profile profile;
    size_t input_devices; /* how many of the profile's devices the input gave */
    struct asked_device *asked;
    size_t asked_count;
    bool quiet;           /* another session says what is the same for both */
    bool wants_details;   /* --measure collects the counters behind details and findings too */
    size_t launches_read; /* before any were filtered out */
    int program_status;
    bool interrupted; /* SIGINT ended the program */
    bool run_at_risk; /* a live run has ended, and session_save() has not succeeded */
    const char *chosen_save, *chosen_chart; /* names of kmodel's own choice, or NULL */
    struct document document;
    struct km_error error;
};

/* Reads the files and any live run into the profile, and identifies their GPUs. */
bool session_read(struct session *session, const char *const *files, size_t file_count, bool live);

/* session_read() on the whole command line, then --point and --expect. */
bool session_load(struct session *session);

/* Whether the command line gives anything to read or to run. */
bool session_has_input(const struct session *session);

/* Whether a reader had to leave out some of the compiled code. */
bool session_is_partial(const struct session *session);

/* Fails, saying which command to use, unless the profile has launches. */
bool session_needs_launches(struct session *session);

/* Sets `asked` to the GPUs present or, without any, to these built-in devices. Ends with NULL. */
bool session_default_devices(struct session *session, const char *const *common);

/* The index in the profile of an asked device, which is added if it is not the input's own. */
int session_device_index(struct session *session, size_t asked);

/* How many of the view's kernels its table shows. If --top leaves some out, it notes their share.
 */
size_t session_top(struct session *session, const struct km_view *view);

/* False for CSV and JSON. */
bool session_is_for_people(const struct session *session);

/*
 * The table for the next part of a listing. People get a heading and a new table for each part;
 * programs get `table` again, so pass NULL only for the first.
 */
struct table *session_part(struct session *session, struct table *table, const char *heading,
                           const char *key, const struct column *columns, size_t column_count);

/* Saves the profile, if that was asked for. Do so first, so that a closed pipe loses nothing. */
bool session_save(struct session *session);

/* After a command: saves a live run under a free name, if an error would otherwise lose it. */
void session_rescue(struct session *session);

/* Prints the document. */
void session_show(const struct session *session);

/* Saves and prints. Returns `status` unless something worse happened. */
int session_finish(struct session *session, int status);

/* The status after a chart function has returned `drawn`. */
int session_drawn(struct session *session, bool drawn, int status);

/* Tells the session's error and returns the status for it. */
int session_fail(const struct session *session);

void session_free(struct session *session);
