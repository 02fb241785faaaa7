#include "plots/style.h"

#include <math.h>

const char *const km_style_names[] = {"screen", "slide",    "ieee", "ieee-wide",
                                      "acm",    "acm-wide", NULL};

/* Widths are whole points, since gnuplot's PDF pages are, and never exceed the publisher's. */
static const struct km_style styles[] = {
    /* width, plot, font, line, gap, stroke, marker, columns, names, dpi, paper */
    {576, 290, 10, 12.5, 5, 0.6, 4.2, 2, 12, 144},     /* 8 in */
    {864, 330, 16, 20, 8, 1.0, 6.5, 2, 6, 160},        /* 12 in, or 1920 pixels */
    {252, 148, 8, 9.8, 3, 0.5, 2.8, 1, 8, 300, true},  /* 3.5 in */
    {515, 196, 8, 9.8, 3, 0.5, 3.2, 3, 12, 300, true}, /* 7.16 in */
    {240, 142, 8, 9.8, 3, 0.5, 2.8, 1, 8, 300, true},  /* 3.34 in */
    {504, 192, 8, 9.8, 3, 0.5, 3.2, 3, 12, 300, true}, /* 7.01 in */
};

struct km_style km_style_at(int index)
{
    return styles[index];
}

struct km_style km_terminal_style(int columns)
{
    const double cell = 6;
    const double line = 12;
    return (struct km_style){.width = cell * columns,
                             .plot_height = 20 * line,
                             .font = line,
                             .line = line,
                             .stroke = 0.5,
                             .marker = cell / 2,
                             .columns = 1,
                             .names = 9,
                             .terminal = true,
                             .cell = cell,
                             .grey = true};
}

unsigned km_hue(const struct km_style *style, size_t number)
{
    static const unsigned hues[KM_HUES] = {0x0072b2, 0xd55e00, 0x009e73,
                                           0xcc79a7, 0xe69f00, 0x56b4e9};
    return style->grey ? 0x383838 : hues[number % KM_HUES];
}

unsigned km_blend(unsigned from, unsigned to, double share)
{
    unsigned colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        const double channel = (from >> shift & 0xff) * (1 - share) + (to >> shift & 0xff) * share;
        colour |= (unsigned)lround(channel) << shift;
    }
    return colour;
}

unsigned km_pale(unsigned colour)
{
    return km_blend(colour, KM_PAPER, 0.58);
}

unsigned km_deep(unsigned colour)
{
    return km_blend(colour, 0, 0.22);
}
