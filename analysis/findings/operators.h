/* What the operators and the library kernels of a trace show, with no counters. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/findings/finding.h"

void km_find_in_operators(struct km_findings *findings, struct km_analysis *analysis);
