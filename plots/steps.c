#include "plots/steps.h"

void km_steps_draw(struct km_sheet *sheet, int panel, const struct km_tread *steps, size_t count,
                   struct km_pen pen)
{
    const struct km_panel *frame = &sheet->panels[panel];
    struct km_xy *corners = km_arena_alloc(&sheet->arena, 2 * count, sizeof *corners);
    double left = frame->box.left;
    for (size_t i = 0; i < count; i++) {
        const struct km_xy end = km_panel_place(frame, steps[i].end, steps[i].value);
        const struct km_box box = {left, steps[i].value > 0 ? end.y : frame->box.top, end.x,
                                   frame->box.bottom};
        if (steps[i].tint)
            km_sheet_tile(sheet, (struct km_tile){panel, box, steps[i].tint->pen.colour,
                                                  steps[i].tint->glyph});
        corners[2 * i] = (struct km_xy){left, end.y};
        corners[2 * i + 1] = end;
        left = end.x;
    }
    km_sheet_path(sheet, (struct km_path){panel, corners, 2 * count, pen});
}
