/* What slows a run as a whole: idle time, copies and communication. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/findings/finding.h"

void km_find_in_timelines(struct km_findings *findings, const struct km_analysis *analysis);
