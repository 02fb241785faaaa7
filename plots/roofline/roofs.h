/* A panel's roofs and guides as lines, with their labels, ridge points and shading. */
#pragma once

#include "plots/place.h"
#include "plots/roofline/plot.h"

/* The highest slope or flat roof that `like` runs into; with NULL, the highest main one. Or NaN. */
double km_roofs_highest(const struct km_roof_panel *panel, bool slope, const struct km_roof *like);

/* The x from which a flat roof runs, or at which a slope ends; or NaN. */
double km_roof_corner(const struct km_roof_panel *panel, const struct km_roof *roof);

const char *km_roof_text(struct km_sheet *sheet, const struct km_roof *roof);

void km_roofs_draw(struct km_sheet *sheet, struct km_roof_panel *panel, bool shaded);
void km_roofs_label(struct km_placer *placer, struct km_roof_panel *panel);

/* These labels matter least, so they take the room that is left. */
void km_roofs_label_ridges(struct km_placer *placer, const struct km_roof_panel *panel,
                           const char *const regions[2]);
