/* Jobs that mpirun, srun or torchrun start. */
#pragma once

#include <stdbool.h>

struct km_rank {
    int rank, ranks;
};

/* This process's place in a job of several ranks, from its environment; -1 and 0 outside one. */
struct km_rank km_own_rank(void);

bool km_is_launcher(const char *program);

#define KM_REMOTE_RANKS                                                                            \
    "ranks on other machines need a shared folder and kmodel's variables, so put kmodel after "    \
    "the "                                                                                         \
    "launcher, as in mpirun kmodel ... PROGRAM"
