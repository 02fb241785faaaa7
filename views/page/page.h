/* The report as one self-contained page. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"
#include "views/chart/chart.h"
#include "views/document.h"

/* Writes the page, which ends with the blocks of `listings`. What goes wrong is added to those. */
void write_page(const struct km_view *view, struct document *listings,
                const struct chart_options *chart, FILE *stream);
