/* Each kernel's own part of the page. */
#pragma once

#include "views/page/parts.h"

/* They are packed, and the browser parses one only when it is opened. */
void put_kernels(const struct page *page);
