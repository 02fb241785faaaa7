#pragma once

/* What turns a value in one of ncu's units into base units, or NaN if the unit is unknown. */
double km_unit_scale(const char *unit);
