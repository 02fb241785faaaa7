/* Axes: from a value to its place, and where the ticks go. */
#pragma once

#include "plots/style.h"

struct km_axis {
    double min, max;
    bool log;
    double step;       /* between ticks, as a factor on a log axis; 0 for no ticks */
    bool grid;         /* a faint line at each tick */
    bool unlabelled;   /* the panel to the left has the numbers */
    const char *title; /* a y axis may have none */
    double unit;       /* the value that 1 on the axis stands for; 0 means 1 */
};

/* How far along the axis a value lies, from 0 to 1; and the number on the axis at that share. */
double km_axis_share(const struct km_axis *axis, double value);
double km_axis_value(const struct km_axis *axis, double share);

/* A linear axis with at most `most_ticks` steps, each 1, 2 or 5 times a power of ten. */
struct km_axis km_decimal_axis(double min, double max, double most_ticks, const char *title);

/* The same with steps that are powers of two, for whole values that it shows in `unit`s. */
struct km_axis km_binary_axis(double min, double max, double unit, double most_ticks,
                              const char *title);

struct km_axis km_log_axis(double min, double max, double most_ticks, const char *title);

/* Whether the ticks read 10^n, as plain numbers would be too long. */
bool km_axis_has_powers(const struct km_axis *axis);

/* The ticks to label in each decade of a log axis: 1 for the decade alone, 3 for 1, 2 and 5, or 9.
 */
int km_axis_labels_per_decade(const struct km_axis *axis);

/* The room that the widest tick label takes. */
double km_axis_label_width(const struct km_axis *axis, const struct km_style *style);
