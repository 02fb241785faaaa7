/* `kmodel report --format html`: one self-contained page. */
#pragma once

#include "cli/session.h"

/*
 * Writes the page. The session's document holds the report as the other formats show it, and the
 * view is ranked as there.
 */
void write_page(struct session *session, const struct km_view *view, FILE *stream);
