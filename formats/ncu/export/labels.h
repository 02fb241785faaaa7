/* The metrics behind the labels of sections. */
#pragma once

#include <stdbool.h>

struct km_metric_label {
    const char *section, *item; /* the item is a chart or table in the section's body */
    const char *text, *unit;
};

/*
 * The metric's name, which the caller frees, and what to multiply the labelled value by. NULL if
 * the label stands for no one metric.
 */
char *km_label_metric(const struct km_metric_label *label, double *factor);
