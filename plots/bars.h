/* A ranked list of bars, each with its name on the left and a few words on the right. */
#pragma once

#include "plots/layout.h"

enum { KM_BAR_LAYERS = 3 };

struct km_bar {
    const char *name, *text;
    double values[KM_BAR_LAYERS]; /* one that is not above 0 is left out */
    double low, high;             /* an interval, drawn as a whisker if `high` is above 0 */
    bool rest; /* it sums the others up: it is grey, and is broken off rather than set the scale */
};

struct km_bars {
    const char *name, *details; /* the heading; either may be NULL */
    const char *title;          /* of the axis */
    double unit;                /* the value of 1 on the axis */
    double most, step;          /* in that unit; 0 to follow the data */
    /* Tiles, each narrower than the one before, or marks. Those with text get a legend. */
    struct km_swatch layers[KM_BAR_LAYERS];
    const char *interval; /* what the legend calls a whisker; may be NULL */
    const struct km_bar *bars;
    size_t count;
};

void km_bars_draw(struct km_sheet *sheet, const struct km_bars *bars);
