/* The short names that tables and charts show. */
#pragma once

#include "analysis/analysis.h"

void km_label_results(struct km_analysis *analysis);
