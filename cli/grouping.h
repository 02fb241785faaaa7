/* What a row of a table stands for. */
#pragma once

#include "cli/session.h"

/* Fails if rows of operators are asked for and the profile has none. */
bool grouping_check(struct session *session, const struct km_profile *profile);

/* The one that was asked for. People otherwise get operators, where those say more. */
enum km_grouping grouping_for(const struct session *session, bool people);
