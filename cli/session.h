/* The flow that all commands share: read, ask a query, then save, show and draw. */
#pragma once

#include "analysis/rules/rules.h"
#include "analysis/view.h"
#include "cli/live/names.h"
#include "cli/message.h"
#include "cli/options.h"
#include "views/document.h"

struct session {
    struct options *options;
    struct km_query query;
    struct km_rules rules;
    struct km_profile profile;
    struct km_analysis analysis;
    struct document document;
    struct km_error error;
    bool finds;          /* the command gives findings, so every rule applies */
    bool wants_details;  /* --measure collects the counters behind details and findings too */
    enum km_depth depth; /* how far the command looks into machine code */
    int status;          /* an exit status that outranks the command's own, or 0 */
    bool interrupted;    /* SIGINT ended the program */
    bool run_at_risk;    /* a live run has ended, and has not been saved */
    bool must_keep;      /* it is to be saved even if its results are shown */
    bool shown;
    struct chosen_names chosen;
};

/* Whether the command line gives anything to read or to run. */
bool session_has_input(const struct session *session);

/* Makes the query, and checks the names of the files to write. */
bool session_ask(struct session *session, enum km_device_use use);

/* Reads these files and, if `live`, a run into a profile. A dry run fails, with no message. */
bool session_read(struct session *session, const char *const *files, size_t file_count, bool live,
                  struct km_profile *profile);

/* Adds to the error what to type about the refusal, and returns false. */
bool session_refused(struct session *session, const struct km_analysis *analysis);

/* Answers the query, and passes on what there is to say of the input. */
bool session_analyse(struct session *session, const struct km_profile *profile,
                     struct km_analysis *analysis);

/*
 * All three on the whole command line. With nothing to read, the devices are by default those
 * present, else `common`, which ends with NULL and may be NULL.
 */
bool session_load(struct session *session, enum km_device_use use, const char *const *common);

/* Fails, saying which command to use, unless the analysis has launches. */
bool session_needs_launches(struct session *session);

/* Fails if rows of operators are asked for and the profile has none. */
bool session_check_grouping(struct session *session, const struct km_profile *profile);

/* What a row stands for: what was asked. People otherwise get operators, where those say more. */
enum km_grouping session_grouping(const struct session *session, bool people);

/* After a command: saves a live run under a free name, if an error would otherwise lose it. */
void session_rescue(struct session *session);

/* Saves and prints. Returns `status` unless something worse happened. */
int session_finish(struct session *session, int status);

/* The same, as the page of that view unless it is NULL. */
int session_show(struct session *session, const struct km_view *page, int status);

/* The status after a chart function has returned `drawn`. */
int session_drawn(struct session *session, bool drawn, int status);

/* Tells the session's error and returns the status for it. */
int session_fail(struct session *session);

void session_free(struct session *session);
