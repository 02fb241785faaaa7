/* The names of a live run's files. Neither an earlier run nor one beside it loses its own. */
#pragma once

#include "cli/options.h"

/* Names of kmodel's own choice, or NULL. A zeroed struct has none. */
struct chosen_names {
    const char *save, *chart;
    struct km_arena arena;
};

/* Inside a launcher all ranks get one --save and --plot: turns "run.occ" into "run.rank3.occ". */
void names_add_rank(struct options *options, struct chosen_names *chosen);

/* Fails if a run without --save could not be kept. For use before the program starts. */
bool names_check(const struct options *options, struct chosen_names *chosen,
                 struct km_error *error);

/* Chooses free names for the results and the chart, where the user gave none. */
void names_choose(struct options *options, struct chosen_names *chosen);

/* After a failed write: chooses other names if that was because another run took `name`. */
bool names_choose_again(struct options *options, struct chosen_names *chosen, const char *name);
