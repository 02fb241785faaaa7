/* The names of a live run's files. Neither an earlier run nor one beside it loses its own. */
#pragma once

#include "cli/session.h"

/* Inside a launcher all ranks get one --save and --plot: turns "run.occ" into "run.rank3.occ". */
void names_add_rank(struct session *session);

/* Fails if a run without --save could not be kept. For use before the program starts. */
bool names_check(struct session *session);

/* Chooses free names for the results and the chart, where the user gave none. */
void names_choose(struct session *session);

/* After a failed write: chooses other names if that was because another run took `chosen`. */
bool names_choose_again(struct session *session, const char *chosen);
