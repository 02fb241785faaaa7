/* The parts of `kmodel occupancy`. */
#pragma once

#include "cli/session.h"

/* Replaces the profile's kernels with the launches to check: each kernel of the input, or the one
 * on the command line, on each device, for each value of a sweep. */
bool plan_launches(struct session *session);

/* The sweeps on the command line. Returns how many there are. */
int launch_sweeps(const struct launch_options *options, struct sweep sweeps[SWEEP_AXES]);

bool changes_launch(const struct launch_options *options);

bool cannot_launch(const struct km_kernel *kernel);
bool misses_gate(const struct km_kernel *kernel, const struct launch_options *options);

/* `subject`, then why the launch fails, the error to expect, and the nearest launch that works. */
void say_failure(struct document *document, const char *subject, const struct km_kernel *kernel,
                 const struct km_device *device);

/* One launch in sentences: its occupancy, what would change it, and how its grid fills the GPU. */
void say_launch(struct document *document, const char *subject, const struct km_kernel *kernel,
                const struct km_device *device, const struct launch_options *options);

/* The arithmetic behind each limit. */
void say_arithmetic(struct document *document, const struct km_kernel *kernel,
                    const struct km_device *device);

/* The table of all launches. */
struct table *add_launch_table(struct session *session, const struct km_view *view);

/* "spills, debug": what a kernel's row should say of it, or NULL. */
const char *note_words(struct session *session, const struct km_kernel *kernel);

/* The notes under the table or the sentences. */
void say_assumptions(struct session *session, const struct km_view *view);

/* "sm_90a" or "compute_80"; NULL without code. */
const char *describe_code(struct document *document, const struct km_code *code);

/* The folder that was given, if the source is a file found in it; else NULL. */
const char *folder_of(const struct km_source *source);
