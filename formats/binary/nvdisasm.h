/* The text of instructions, from the nvdisasm on the PATH. */
#pragma once

#include "model/profile/profile.h"

/*
 * Gives a text to each of a listing's instructions whose bytes are known. The array, which is the
 * arena's, runs beside the listing's and has NULL for the others.
 */
bool km_disassemble(const struct km_listing *listing, struct km_arena *arena, const char ***texts,
                    struct km_error *error);
