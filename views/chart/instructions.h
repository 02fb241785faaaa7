/* The instruction roofline, with a second panel for the walls of loads and stores. */
#pragma once

#include "views/chart/scene.h"

place_finder instruction_place;

/* Every member must have a place. `reason` says why they are drawn so, or is "". */
void draw_instruction_roofline(struct km_sheet *sheet, const struct chart_choices *choices,
                               const struct cast *cast, const char *reason);
