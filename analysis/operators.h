/* A trace's operators as results, with their work from their shapes. */
#pragma once

#include "analysis/analysis.h"

/* Works out what each of the profile's operators did. */
void km_model_operators(struct km_analysis *analysis);

/*
 * The selected operators, each over all its ranges. Those of one name, shape and work share the
 * pointer to their name. The `index` of each is that of its longest kernel, or KM_NOT_FOUND.
 */
const struct km_result *km_operator_results(struct km_analysis *analysis, size_t *count);

/* Whether any operator was recorded with its shapes. */
bool km_has_shapes(const struct km_profile *profile);

/* Whether operators say more than kernels do, to a person who has not chosen. */
bool km_prefers_operators(const struct km_analysis *analysis);

/*
 * The seconds that all the calls would save at the pace of a good kernel. Unknown if their work
 * is, or if no kernel could stream it.
 */
struct km_figure km_operator_saving(const struct km_result *op);

/*
 * Model FLOP utilisation: the time that a GPU's products, attention and convolutions would take at
 * their peaks, over its span. It is a lower bound where other kernels may have multiplied too.
 */
struct km_figure km_flop_utilisation(const struct km_analysis *analysis,
                                     const struct km_timeline *timeline);
