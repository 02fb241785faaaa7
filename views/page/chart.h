/* gnuplot's chart, under a link for each marker. */
#pragma once

#include "views/page/parts.h"

void put_chart(const struct page *page);
