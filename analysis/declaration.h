/* What the user declares of kernels: their work, as in "gemm:flops=2G,bytes=400M", or new names. */
#pragma once

#include "model/profile/profile.h"
#include "model/query.h"

struct km_declaration {
    char name[1024];
    struct km_counts counts;
    double seconds;
    struct km_device gpu;
    bool names_gpu;
    bool bare_time; /* it was typed with no unit */
};

/* One that is `timed` is a whole kernel, and may give its time and its GPU too. */
bool km_parse_declaration(const char *text, bool timed, struct km_declaration *declaration,
                          struct km_error *error);

/* Adds it as a kernel. It ran on the GPU that it names, else on `gpu`, else on the profile's first.
 */
void km_add_point(struct km_profile *profile, const struct km_declaration *point,
                  const struct km_device *gpu);

/* Reads "OLD=NEW". The texts belong to the arena. */
bool km_parse_rename(const char *text, struct km_arena *arena, struct km_rename *rename,
                     struct km_error *error);
