/* The points of a roofline: their markers, the links between those, and their names. */
#pragma once

#include "plots/place.h"
#include "plots/roofline/plot.h"

/* Gives every point its size, and forgets any earlier drawing. */
void km_points_prepare(const struct km_style *style, struct km_roof_plot *plot);

void km_points_draw(struct km_sheet *sheet, struct km_roof_plot *plot, size_t panel);

/* Names stand by their markers if all of them fit. Otherwise the points get numbers. */
void km_points_label(struct km_placer *placer, struct km_roof_plot *plot, size_t panel);
