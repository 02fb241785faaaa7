/* Each GPU's run as a strip: at every moment, the shares of its activities are stacked. */
#pragma once

#include "views/page/parts.h"

void put_timeline(const struct page *page);
