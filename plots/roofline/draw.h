/* A roofline's ranges, its panels, and what is written under them. */
#pragma once

#include "plots/roofline/plot.h"

/* Draws a plot of at least one panel below what the sheet has, and frees the plot's arrays. */
void km_roof_plot_draw(struct km_sheet *sheet, struct km_roof_plot *plot);
