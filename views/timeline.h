/* Where a traced run's time went. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* "GPU 0", "rank 3", or with its file if that is what tells it from the others. */
const char *describe_timeline(struct document *document, const struct km_profile *profile,
                              const struct km_timeline *timeline);

/* "69 ms in load", with what the host was doing if that explains much of it. */
const char *describe_gap(struct document *document, const struct km_idle_gap *gap);

/* For people, a few lines or a row for each GPU. It adds nothing without a timeline. */
void add_timeline(struct document *document, const struct km_view *view);
