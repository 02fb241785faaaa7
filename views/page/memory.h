/* The memory diagram: from the SMs to DRAM, with the traffic between the levels. */
#pragma once

#include "views/page/parts.h"

void put_memory(const struct page *page, const struct km_result *kernel);
