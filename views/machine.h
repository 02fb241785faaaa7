/* What can be measured on this machine, what each gap costs, and who can close it. */
#pragma once

#include "collector/run/ladder.h"
#include "views/document.h"

/* Adds to a message of the collector what to type about it. */
typedef const char *explainer(struct km_arena *arena, const char *text);

/* A table of the machine's parts and tools, and one of the ways of measuring that were considered.
 */
void describe_machine(struct document *document, struct km_ladder *ladder, explainer *explained);
