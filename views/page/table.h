/* The table of kernels: the report's own, with links and with the values to sort by. */
#pragma once

#include "views/page/parts.h"

void put_kernel_table(const struct page *page, const struct table *table);
