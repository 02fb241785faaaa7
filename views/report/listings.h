/* The long listings: details, raw metrics, launches and settings. For CSV, the last one wins. */
#pragma once

#include "analysis/view.h"
#include "support/pattern.h"
#include "views/document.h"

void add_details(struct document *document, const struct km_view *view, bool explained);
void add_raw_metrics(struct document *document, const struct km_view *view,
                     const struct km_pattern *pattern);
void add_launches(struct document *document, const struct km_view *view);
void add_settings(struct document *document, const struct km_view *view);
