/* From a sheet to gnuplot's commands. */
#pragma once

#include <stdio.h>

#include "plots/sheet.h"

/* All but the choice of a terminal, on which `lw 1` must be 1 pt and `ps 1` a radius of 3 pt. */
void km_script_write(FILE *script, const struct km_sheet *sheet, bool for_svg);

/* The range, scale and ticks of the axis named 'x' or 'y'. */
void km_script_axis(FILE *script, const struct km_axis *axis, char name, bool plain);
