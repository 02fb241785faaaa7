/* A kernel's occupancy curves. A page has thousands, too many to start gnuplot for each. */
#pragma once

#include "views/page/parts.h"

void put_curves(const struct page *page, const struct km_limits *sm, const struct km_block *block);
