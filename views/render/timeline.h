#pragma once

#include "analysis/analysis.h"
#include "formats/json_writer.h"

/* The member "timeline", with a row for each GPU. A profile with no timeline gets none. */
void write_timelines(struct km_json *json, const struct km_analysis *analysis);
