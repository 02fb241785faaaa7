/* The charts. Each fills a new sheet from the model's records; gnuplot.h turns that into bytes. */
#pragma once

#include "analysis/diff/change.h"
#include "plots/sheet.h"

/* What a user asked for. Zero leaves the choice to the chart. */
struct km_chart_choices {
    int top;                     /* draw only this many kernels, and name them all */
    unsigned levels, precisions; /* bit `1 << level`, and `1 << precision` */
    double x_range[2];           /* FLOP/byte */
    double y_range[2];           /* FLOP/s */
    bool shade;
    bool launch_ceilings;
    bool hide_datasheet;
};

/* A panel for each device of the view's profile. */
void km_chart_roofline(struct km_sheet *sheet, const struct km_chart_choices *choices,
                       const struct km_view *view);

struct km_changes {
    const struct km_view *before, *after;
    const struct km_pair *items;
    size_t count;
};

void km_chart_changes(struct km_sheet *sheet, const struct km_chart_choices *choices,
                      const struct km_changes *changes);

void km_chart_times(struct km_sheet *sheet, const struct km_chart_choices *choices,
                    const struct km_view *view);

/* Theoretical, expected and achieved occupancy of each kernel. */
void km_chart_occupancies(struct km_sheet *sheet, const struct km_chart_choices *choices,
                          const struct km_view *view);

enum km_knob { KM_KNOB_THREADS, KM_KNOB_REGISTERS, KM_KNOB_SHARED, KM_KNOBS };

/* Values of one of a block's settings. */
struct km_span {
    enum km_knob knob;
    int first, last, step;
};

/* Occupancy against each of the three settings, with the block's own marked. `name` may be NULL. */
void km_chart_curves(struct km_sheet *sheet, const struct km_device *device,
                     const struct km_block *block, const char *name);

void km_chart_curve(struct km_sheet *sheet, const struct km_device *device,
                    const struct km_block *block, const struct km_span *span);

void km_chart_heat_map(struct km_sheet *sheet, const struct km_device *device,
                       const struct km_block *block, const struct km_span *x,
                       const struct km_span *y);
