/*
 * Telling a signal that was sent to kmodel from one that was sent to its whole process group, and
 * so has reached the program already. A child that does nothing else sees only the second kind.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct km_witness {
    pid_t pid;
    int socket;
};

/* The signals of interest must be blocked. */
struct km_witness km_witness_start(void);

bool km_witness_has_seen(const struct km_witness *witness, int signal_number);

void km_witness_stop(const struct km_witness *witness);
