/* What the self-check's program, in kmodel-cuda, and its judge agree on. */
#pragma once

/* Each thread adds 1 to memory, and does KM_KNOWN_FMAS fused multiply-adds. It has two grids. */
#define KM_KNOWN_ADD "kmodel_add"

/* Each thread reads 16 bytes and writes 16. The program with a graph leaves it out. */
#define KM_KNOWN_COPY "kmodel_copy"

enum { KM_KNOWN_THREADS = 256, KM_KNOWN_FMAS = 1000, KM_KNOWN_LAUNCHES = 6 /* of each grid */ };

/* Its exit status. */
enum km_known_status { KM_KNOWN_RIGHT, KM_KNOWN_WRONG, KM_KNOWN_NO_GPU };
