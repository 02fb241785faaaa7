/* The main figures at the top of an open kernel or operator. */
#pragma once

#include "views/page/parts.h"

void put_facts(const struct page *page, const struct km_group *group);
