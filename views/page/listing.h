#pragma once

#include "views/page/parts.h"

/* A kernel's source with the figures of each line, if its lines are known. Returns the rows. */
size_t put_listing(const struct page *page, const struct km_result *kernel);
