/* From a sheet in km_terminal_style() to commands for gnuplot's dumb terminal. */
#pragma once

#include <stdio.h>

#include "plots/sheet.h"

void km_script_write_cells(FILE *script, const struct km_sheet *sheet);
