/* The roofline of FLOPs and bytes. */
#pragma once

#include "views/chart/scene.h"

place_finder flop_place;

/* Every member must have a place. With none, it draws the roofs of every GPU. */
void draw_flop_roofline(struct km_sheet *sheet, const struct chart_choices *choices,
                        const struct cast *cast);
