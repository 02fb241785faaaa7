/* Finding room for labels in a panel, so that none touches another, a marker or the frame. */
#pragma once

#include "plots/sheet.h"

struct km_placer {
    struct km_sheet *sheet;
    int panel;
    struct km_obstacle *obstacles;
    size_t count;
};

/* Starts from all that the sheet has on that panel. What is placed is then avoided too. */
void km_placer_init(struct km_placer *placer, struct km_sheet *sheet, int panel);
void km_placer_free(struct km_placer *placer);

/* A moment to go back to, taking off the sheet what has been placed since. */
struct km_placer_state {
    size_t obstacles, labels, lines;
};

struct km_placer_state km_placer_save(const struct km_placer *placer);
void km_placer_restore(struct km_placer *placer, struct km_placer_state state);

/* Each of these adds the label to the sheet, or returns false and adds nothing. */

/* Just where the label says. It must be centred, and crosses no line. */
bool km_place_at(struct km_placer *placer, struct km_lettering label);

/*
 * Along a line that runs from left to right, as near as can be to `share` of the way along it:
 * above it, else below it, else in a gap cut out of it.
 */
bool km_place_along(struct km_placer *placer, struct km_lettering label, const struct km_line *line,
                    double share, bool only_above);

enum km_reach {
    KM_BESIDE,  /* next to a marker on a corner, and clear of lines */
    KM_NEARBY,  /* or a short leader away */
    KM_ANYWHERE /* or a long leader away, or across a line */
};

/* By one of the markers, the first for preference. */
bool km_place_by(struct km_placer *placer, struct km_lettering label, const struct km_mark *marks,
                 size_t count, enum km_reach reach);
