#pragma once
#pragma once

#include "views/page/parts.h"

void put_listing(const struct page *page, const struct km_result *kernel);
