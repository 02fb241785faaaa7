/* The parts of `kmodel report`. Each adds its tables for the kernels of a view. */
#pragma once

#include "cli/session.h"

void add_summary(struct session *session, const struct km_view *view);
void add_transfers(struct session *session);
void add_findings(struct session *session, const struct km_view *view);
void add_details(struct session *session, const struct km_view *view);
bool add_raw_metrics(struct session *session, const struct km_view *view);
void add_launches(struct session *session, const struct km_view *view);
void add_settings(struct session *session);
