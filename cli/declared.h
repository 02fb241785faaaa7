/* --point and --expect: work that the user declares. */
#pragma once

#include "model/profile/profile.h"
#include "support/texts.h"

bool parse_expectations(const struct texts *texts, struct km_arena *arena, struct km_query *query,
                        struct km_error *error);

/* Checks their syntax, before any long work. */
bool check_points(const struct texts *points, struct km_error *error);

/* Adds them as a source. They ran on `gpu` or, if that is NULL, on the profile's first. */
bool add_points(const struct texts *points, const struct km_device *gpu, struct km_profile *profile,
                struct km_error *error);
