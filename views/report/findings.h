/* What to try: sentences for people, and the table "findings" for programs. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/view.h"
#include "views/document.h"

/* The run's findings, best first. People get the first few. Returns how many there are. */
size_t add_findings(struct document *document, const struct km_view *view);

/* The command that would tell more about a finding, or NULL; and the words that lead up to it. */
const char *next_step(struct document *document, const struct km_profile *profile,
                      const struct km_finding *finding);
const char *describe_next_step(const struct km_finding *finding);

/* "Could save up to 38% of its time (540 us, 12% of the run)."; empty if that is unknown. */
const char *describe_saving(struct document *document, const struct km_finding *finding,
                            double run_seconds);
