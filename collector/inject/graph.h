/* The kernels of each executable CUDA graph, noted as it is made, since its source may not last. */
#pragma once

#include "collector/inject/quota.h"

void km_graphs_start(const struct km_plan *plan);

void km_graph_note(CUcontext context, CUgraphExec executable, CUgraph source);

/* The executable has changed or gone. */
void km_graph_forget(CUgraphExec executable);

struct km_graph_launch {
    struct km_launch_target *kernels; /* in the order that they run, or NULL; the caller frees */
    size_t count;                     /* of the kernels that are known to run */
    bool may_wait;
};

/* Notes a launch, and claims those of its kernels that should be counted. */
struct km_graph_launch km_graph_claim(CUgraphExec executable);

/* Says whether a launch that was watched ended by itself. */
void km_graph_judge(CUgraphExec executable, bool ended);
