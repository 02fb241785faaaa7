/* The metrics that a roofline needs, in an order that takes few replay passes. */
#pragma once

#include "collector/run/plan.h"

void km_plan_add_roofline_metrics(struct km_plan *plan);

/* Those behind details and findings. */
void km_plan_add_detail_metrics(struct km_plan *plan);

/* Those of the launch itself, which only Nsight Compute takes. */
void km_plan_add_launch_metrics(struct km_plan *plan);

/* Adds a metric for every GPU, unless the plan has it already. */
void km_plan_add_metric(struct km_plan *plan, const char *name, bool named);

/* Adds those that the user named, with commas or spaces between them. */
void km_plan_add_named_metrics(struct km_plan *plan, const char *list);
