#include "plots/script.h"

#include <math.h>

#include "plots/font.h"
#include "plots/quote.h"

/* One panel's part of the script. What lies outside the panels is drawn on one that fills the page.
 */
struct writer {
    FILE *script;
    const struct km_sheet *sheet;
    bool for_svg;
    int index;
    struct km_panel panel;
};

static struct km_xy values_at(const struct km_panel *panel, struct km_xy at)
{
    const struct km_box *box = &panel->box;
    const double x = km_axis_value(&panel->x, (at.x - box->left) / (box->right - box->left));
    const double y = km_axis_value(&panel->y, (box->bottom - at.y) / (box->bottom - box->top));
    return (struct km_xy){x, y};
}

static void put_place(const struct writer *writer, const char *before, struct km_xy at,
                      const char *between)
{
    const struct km_xy values = values_at(&writer->panel, at);
    fprintf(writer->script, "%s%.6g%s%.6g", before, values.x, between, values.y);
}

static void put_note(const struct writer *writer, const char *note)
{
    if (note) {
        fputs(" # ", writer->script);
        km_quote(writer->script, note, false);
    }
    fputc('\n', writer->script);
}

static void put_pen(const struct writer *writer, const struct km_pen *pen)
{
    static const char *const dashes[] = {[KM_SOLID] = "",
                                         [KM_DASHED] = " dt (8,5)",
                                         [KM_DOTTED] = " dt (2,4)",
                                         [KM_DASH_DOT] = " dt (10,4,2,4)"};
    fprintf(writer->script, " lw %.3g lc rgb \"#%06x\"%s",
            pen->weight * writer->sheet->style.stroke, pen->colour, dashes[pen->dash]);
}

/* Axes */

/* Listed one by one, since gnuplot's own choice goes astray on a range of under two decades. */
static void put_log_ticks(FILE *script, const struct km_axis *axis, char name)
{
    static const char *const labelled[] = {[1] = "1", [3] = "1 2 5", [9] = "1 2 3 4 5 6 7 8 9"};
    static const char *const unlabelled[] = {
        [1] = "2 3 4 5 6 7 8 9", [3] = "3 4 6 7 8 9", [9] = ""};
    const int labels = km_axis_labels_per_decade(axis);
    const double step = round(log10(axis->step));
    const double first = step * floor(log10(axis->min) / step);
    const double last = ceil(log10(axis->max));
    fprintf(script, "set %ctics (1e-99)\n", name);
    if (step == 1)
        fprintf(script,
                "set for [e = %.0f:%.0f] for [m in \"%s\"] %ctics add (\"\" m * 10.0**e 1)\n",
                first, last, unlabelled[labels], name);
    fprintf(script, "set for [e = %.0f:%.0f:%.0f] for [m in \"%s\"] %ctics add (m * 10.0**e)\n",
            first, last, step, labelled[labels], name);
}

void km_script_axis(FILE *script, const struct km_axis *axis, char name, bool plain)
{
    fprintf(script, "%sset logscale %c\n", axis->log ? "" : "un", name);
    /* Rounding would lose a tick at the very end of a log axis. */
    fprintf(script, "set %crange [%.6g%s : %.6g%s]\n", name, axis->min,
            axis->log ? " / 1.000001" : "", axis->max, axis->log ? " * 1.000001" : "");
    if (axis->step == 0) {
        fprintf(script, "unset %ctics\n", name);
        return;
    }
    if (axis->log)
        put_log_ticks(script, axis, name);
    else
        fprintf(script, "set %ctics %g\n", name, axis->step);
    const char *format = km_axis_has_powers(axis) && !plain ? "10^{%T}" : "%g";
    fprintf(script, "set format %c \"%s\"\n", name, axis->unlabelled ? "" : format);
}

static void put_frame(const struct writer *writer)
{
    FILE *script = writer->script;
    const struct km_panel *panel = &writer->panel;
    const struct km_xy page = km_sheet_size(writer->sheet);
    const double stroke = writer->sheet->style.stroke;
    fprintf(script, "set margins screen %.5f, screen %.5f, screen %.5f, screen %.5f\n",
            panel->box.left / page.x, panel->box.right / page.x, 1 - panel->box.bottom / page.y,
            1 - panel->box.top / page.y);
    km_script_axis(script, &panel->x, 'x', false);
    km_script_axis(script, &panel->y, 'y', false);
    if (writer->index == KM_PAGE) {
        fputs("unset border\nunset grid\n", script);
        return;
    }
    if (panel->x.step > 0)
        fputs("set xtics out nomirror scale tick, tick / 2 offset 0, x_lift\n", script);
    if (panel->y.step > 0)
        fputs("set ytics out nomirror scale tick, tick / 2 offset y_shift, 0\n", script);
    fprintf(script, "set border front lw %g lc rgb \"#%06x\"\n", stroke, KM_INK);
    fputs("unset grid\n", script);
    if (panel->x.grid || panel->y.grid)
        fprintf(script, "set grid back %sxtics %sytics lt 1 lw %g lc rgb \"#%06x\"\n",
                panel->x.grid ? "" : "no", panel->y.grid ? "" : "no", stroke, KM_GRID);
}

/* What gnuplot draws by itself */

static void put_area(const struct writer *writer, const struct km_path *path)
{
    fputs("set object polygon", writer->script);
    for (size_t i = 0; i <= path->count; i++)
        put_place(writer, i ? " to " : " from ", path->points[i % path->count], ", ");
    fprintf(writer->script, " behind fc rgb \"#%06x\" fs solid noborder\n", path->pen.colour);
}

static void put_line(const struct writer *writer, const struct km_line *line)
{
    const struct km_style *style = &writer->sheet->style;
    put_place(writer, "set arrow from ", line->from, ", ");
    put_place(writer, " to ", line->to, ", ");
    if (line->arrow)
        fprintf(writer->script, " head filled size screen %.4f, 20 fixed",
                0.5 * style->font / style->width);
    else
        fputs(" nohead", writer->script);
    fputs(line->front ? " front" : "", writer->script);
    put_pen(writer, &line->pen);
    put_note(writer, line->note);
}

static void put_label(const struct writer *writer, const struct km_lettering *label)
{
    static const char *const aligns[] = {"left", "center", "right"};
    FILE *script = writer->script;
    fputs("set label ", script);
    km_quote(script, label->text, writer->for_svg);
    put_place(writer, " at ", label->at, ", ");
    fprintf(script, " %s", aligns[label->align]);
    if (label->degrees != 0)
        fprintf(script, " rotate by %.0f", label->degrees);
    if (label->bold)
        fputs(" font \"" KM_FONT " Bold\"", script);
    fprintf(script, " tc rgb \"#%06x\" front noenhanced\n", label->colour);
}

/* What is plotted from data */

static void put_disc(const struct writer *writer, const struct km_mark *mark, double radius,
                     unsigned colour)
{
    static const struct {
        int type;
        double scales[2]; /* for the area of a circle, in cairo and in SVG */
    } shapes[] = {[KM_CIRCLE] = {7, {1, 1}},        [KM_SQUARE] = {5, {0.84, 0.84}},
                  [KM_DIAMOND] = {13, {1.2, 0.86}}, [KM_TRIANGLE] = {9, {1.15, 0.95}},
                  [KM_WEDGE] = {11, {1.15, 0.95}},  [KM_PENTAGON] = {15, {1.15, 1.1}}};
    put_place(writer, "", mark->at, " ");
    fprintf(writer->script, " %.3f %d 0x%06x",
            radius * shapes[mark->marker].scales[writer->for_svg] / 3, shapes[mark->marker].type,
            colour);
    put_note(writer, colour == KM_PAPER ? NULL : mark->note);
}

static void put_marks(const struct writer *writer)
{
    const struct km_sheet *sheet = writer->sheet;
    const double stroke = sheet->style.stroke;
    fputs("$markers << END\n# x y size type colour; a white one is a rim or a hollow\n",
          writer->script);
    for (const struct km_mark *mark = sheet->marks; mark < sheet->marks + sheet->mark_count;
         mark++) {
        if (mark->panel != writer->index)
            continue;
        if (!mark->minor && writer->index != KM_PAGE)
            put_disc(writer, mark, mark->radius + stroke, KM_PAPER);
        put_disc(writer, mark, mark->radius, mark->colour);
        if (mark->hollow)
            put_disc(writer, mark, fmax(mark->radius - 2.2 * stroke, 0.45 * mark->radius),
                     KM_PAPER);
    }
    fputs("END\n", writer->script);
}

static void put_tiles(const struct writer *writer)
{
    const struct km_sheet *sheet = writer->sheet;
    fputs("$tiles << END\n# left bottom right top colour\n", writer->script);
    for (const struct km_tile *tile = sheet->tiles; tile < sheet->tiles + sheet->tile_count;
         tile++) {
        if (tile->panel != writer->index)
            continue;
        put_place(writer, "", (struct km_xy){tile->box.left, tile->box.bottom}, " ");
        put_place(writer, " ", (struct km_xy){tile->box.right, tile->box.top}, " ");
        fprintf(writer->script, " 0x%06x\n", tile->colour);
    }
    fputs("END\n", writer->script);
}

/* gnuplot takes quadratic time over arrows that are set one by one. */
static void put_crowd_lines(const struct writer *writer)
{
    const struct km_sheet *sheet = writer->sheet;
    fputs("$links << END\n", writer->script);
    for (const struct km_line *line = sheet->lines; line < sheet->lines + sheet->line_count; line++)
        if (line->panel == writer->index && line->minor) {
            put_place(writer, "", line->from, " ");
            put_place(writer, "\n", line->to, " ");
            fputs("\n\n", writer->script);
        }
    fputs("END\n", writer->script);
}

static void put_curve(const struct writer *writer, size_t number)
{
    const struct km_path *path = &writer->sheet->paths[number];
    fprintf(writer->script, "$curve%zu << END\n", number + 1);
    for (size_t i = 0; i < path->count; i++) {
        put_place(writer, "", path->points[i], " ");
        fputc('\n', writer->script);
    }
    fputs("END\n", writer->script);
}

static bool is_curve(const struct writer *writer, size_t number)
{
    const struct km_path *path = &writer->sheet->paths[number];
    return path->panel == writer->index && !path->filled;
}

static void put_plot(const struct writer *writer)
{
    const struct km_sheet *sheet = writer->sheet;
    FILE *script = writer->script;
    bool tiles = false;
    bool marks = false;
    bool links = false;
    for (size_t i = 0; i < sheet->line_count; i++)
        links |= sheet->lines[i].panel == writer->index && sheet->lines[i].minor;
    for (size_t i = 0; i < sheet->tile_count; i++)
        tiles |= sheet->tiles[i].panel == writer->index;
    for (size_t i = 0; i < sheet->mark_count; i++)
        marks |= sheet->marks[i].panel == writer->index;
    if (tiles)
        put_tiles(writer);
    for (size_t i = 0; i < sheet->path_count; i++)
        if (is_curve(writer, i))
            put_curve(writer, i);
    if (marks)
        put_marks(writer);
    if (links)
        put_crowd_lines(writer);

    fputs("plot NaN", script);
    if (links) {
        fputs(", \\\n    $links with lines", script);
        put_pen(writer, &(struct km_pen){KM_FAINT, 1});
    }
    /* A border of the tile's own colour hides the seams between neighbours. */
    if (tiles)
        fprintf(script,
                ", \\\n    $tiles using 1:2:1:3:2:4:5 with boxxyerror lc rgb variable "
                "lw %g fs solid border",
                sheet->style.stroke);
    for (size_t i = 0; i < sheet->path_count; i++) {
        if (!is_curve(writer, i))
            continue;
        fprintf(script, ", \\\n    $curve%zu with lines", i + 1);
        put_pen(writer, &sheet->paths[i].pen);
    }
    if (marks)
        fputs(", \\\n    $markers using 1:2:3:4:5 with points ps variable pt variable "
              "lc rgb variable lw 0.5",
              script);
    fputc('\n', script);
}

static void put_panel(const struct writer *writer)
{
    const struct km_sheet *sheet = writer->sheet;
    put_frame(writer);
    fputs("\n# Lines and areas\n", writer->script);
    for (size_t i = 0; i < sheet->path_count; i++)
        if (sheet->paths[i].panel == writer->index && sheet->paths[i].filled)
            put_area(writer, &sheet->paths[i]);
    for (size_t i = 0; i < sheet->line_count; i++)
        if (sheet->lines[i].panel == writer->index && !sheet->lines[i].minor)
            put_line(writer, &sheet->lines[i]);
    fputs("\n# Text\n", writer->script);
    for (size_t i = 0; i < sheet->label_count; i++)
        if (sheet->labels[i].panel == writer->index)
            put_label(writer, &sheet->labels[i]);
    fputc('\n', writer->script);
    put_plot(writer);
}

void km_script_write(FILE *script, const struct km_sheet *sheet, bool for_svg)
{
    struct writer writer = {script, sheet, for_svg};
    fprintf(script, "set multiplot\nunset key\nset samples 2\nset tics tc rgb \"#%06x\"\n", KM_INK);
    for (; writer.index < (int)sheet->panel_count; writer.index++) {
        writer.panel = sheet->panels[writer.index];
        fprintf(script, "\n# Panel %d. Places are in the units of its axes.\n", writer.index + 1);
        put_panel(&writer);
        fputs("unset object\nunset arrow\nunset label\n", script);
    }
    const struct km_xy page = km_sheet_size(sheet);
    writer.index = KM_PAGE;
    writer.panel = (struct km_panel){{0, 0, page.x, page.y}, {0, page.x}, {page.y, 0}};
    fputs("\n# Titles, legend and notes. Places are in points from the top left corner.\n", script);
    put_panel(&writer);
    fputs("unset multiplot\n", script);
}
