/* Charts with a row for each kernel. */
#pragma once

#include "plots/bars.h"
#include "views/chart/cast.h"
#include "views/chart/chart.h"

/* Time per kernel. The subject is a km_view. */
chart_drawer draw_times;

bool chart_times(const struct chart_options *options, const struct km_view *view,
                 struct km_error *error);

/* Theoretical, expected and achieved occupancy. The subject is a km_view. */
chart_drawer draw_occupancies;

/* DRAM bandwidth against its roof. `reason` says why they are drawn so, or is "". */
void draw_bandwidths(struct km_sheet *sheet, const struct chart_choices *choices,
                     const struct cast *cast, const char *reason);

/* Sets the unit and the title of an axis for times up to `seconds`: "QUANTITY (ms)". */
void bars_in_time(struct km_sheet *sheet, struct km_bars *bars, const char *quantity,
                  double seconds);
