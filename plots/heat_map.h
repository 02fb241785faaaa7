/* A grid of cells, shaded by shares from 0 to 1. A cell at 0 is left blank. */
#pragma once

#include "plots/sheet.h"

/* The cells along one axis. They stand for `first`, `first + step`... */
struct km_cells {
    int first, step, count;
    double unit; /* the value of 1 on the axis */
    const char *title;
};

struct km_heat_map {
    const char *name, *details;
    const char *title; /* of the shares, as percentages */
    struct km_cells x, y;
    const double *shares; /* row by row, from the bottom */
};

void km_heat_map_draw(struct km_sheet *sheet, const struct km_heat_map *map);
