/* What to mend: the findings of the whole run, and those of one kernel. */
#pragma once

#include "views/page/parts.h"

void put_findings(const struct page *page);
void put_own_findings(const struct page *page, const struct km_result *kernel);
