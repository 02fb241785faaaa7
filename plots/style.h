/* The look that all charts share: page sizes, type and colours. Lengths are in points. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct km_style {
    double width;       /* of the page; its height follows from what is on it */
    double plot_height; /* of a panel that has the page to itself */
    double font;        /* all text has this size */
    double line;        /* from one line of text to the next */
    double gap;         /* between blocks of text */
    double stroke;      /* the thinnest line */
    double marker;      /* the radius of a marker that stands for no size */
    int columns;        /* rooflines side by side */
    int names;          /* kernels that a roofline names unless told otherwise */
    int dpi;
    bool paper; /* a figure that has a caption, to which its notes go */
    bool grey;
    bool terminal; /* characters in a grid, where `line` is the height of a cell */
    double cell;   /* and this its width; else 0 */
};

extern const char *const km_style_names[]; /* ends with NULL; the first is the default */

struct km_style km_style_at(int index);
struct km_style km_terminal_style(int columns);

/* Colours are 0xRRGGBB. */
enum {
    KM_INK = 0x1a1a1a,
    KM_MUTED = 0x5f5f5f,
    KM_FAINT = 0xb4b4b4,
    KM_GRID = 0xe6e6e6,
    KM_PAPER = 0xffffff
};

/* Okabe and Ito's colours, which stay apart for readers who are colour-blind. */
enum km_hue { KM_BLUE, KM_VERMILION, KM_GREEN, KM_PURPLE, KM_ORANGE, KM_SKY, KM_HUES };

/* The hue of that number, which wraps around. In greyscale they are all one dark grey. */
unsigned km_hue(const struct km_style *style, size_t number);

/* `from` when `share` is 0, and `to` when it is 1. */
unsigned km_blend(unsigned from, unsigned to, double share);

/* A lighter form of a colour, and a darker one for text. */
unsigned km_pale(unsigned colour);
unsigned km_deep(unsigned colour);
