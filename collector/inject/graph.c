#include "collector/inject/graph.h"

#include <stdlib.h>
#include <string.h>

#include "collector/cuda/driver.h"
#include "collector/inject/guard.h"
#include "collector/inject/log.h"
#include "collector/inject/safety.h"
#include "collector/inject/sample.h"
#include "support/index.h"

/* Counting a graph counts all of its kernels, wanted or not. */
enum { MOST_KERNELS = 256, CLAIMING_LAUNCHES = 256, DRIVER_FOR_CLUSTERS = 13000 };

struct graph {
    struct km_launch_target
        *kernels; /* only of one chain, which CUPTI's numbered ranges can be paired with */
    size_t kernel_count;
    size_t least_kernels;
    bool harmless; /* it holds nothing that is known to wait */
    bool watched;
    long long launches;
};

static const struct km_plan *plan;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct km_index executables;
static struct graph *graphs;
static size_t graph_count;

void km_graphs_start(const struct km_plan *the_plan)
{
    plan = the_plan;
}

static bool add_kernel(CUcontext context, CUgraphNode node, struct graph *graph)
{
    CUDA_KERNEL_NODE_PARAMS of = {0};
    if (km_driver.cuGraphKernelNodeGetParams(node, &of) != CUDA_SUCCESS)
        return false;
    const struct km_known_function *function =
        km_function_find(context, of.func ? of.func : (CUfunction)of.kern, NULL);
    if (!function || *function->waits || km_safety_reaches_host(function, of.kernelParams))
        return false;
    struct km_launch_target *target = KM_APPEND(graph->kernels, graph->kernel_count);
    *target = km_target_of(function,
                           &(CUlaunchConfig){of.gridDimX, of.gridDimY, of.gridDimZ, of.blockDimX,
                                             of.blockDimY, of.blockDimZ, of.sharedMemBytes},
                           of.kernelParams);
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    if (km_driver.cuGraphKernelNodeGetAttribute(node, cluster.id, &cluster.value) == CUDA_SUCCESS)
        km_target_apply(target, &cluster);
    return true;
}

/* False for a node that may wait, or that holds kernels out of sight. */
static bool add_node(CUcontext context, CUgraphNode node, struct graph *graph)
{
    const unsigned plain = 1U << CU_GRAPH_NODE_TYPE_MEMCPY | 1U << CU_GRAPH_NODE_TYPE_MEMSET |
                           1U << CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraphNodeType type;
    if (km_driver.cuGraphNodeGetType(node, &type) != CUDA_SUCCESS)
        return false;
    graph->least_kernels += type == CU_GRAPH_NODE_TYPE_KERNEL;
    if (!graph->harmless)
        return false;
    return type == CU_GRAPH_NODE_TYPE_KERNEL ? add_kernel(context, node, graph)
                                             : type < 32 && plain >> type & 1;
}

static bool follows(CUgraphNode node, CUgraphNode previous)
{
    CUgraphNode before[2] = {0};
    CUgraphEdgeData edges[KM_COUNT(before)]; /* without them, a programmatic edge is an error */
    size_t count = KM_COUNT(before);
    return km_driver.cuGraphNodeGetDependencies_v2(node, before, edges, &count) == CUDA_SUCCESS &&
           (before[0] == previous || before[1] == previous);
}

static bool has_uncountable_cluster(const struct graph *graph)
{
    int driver = 0;
    km_driver.cuDriverGetVersion(&driver);
    for (size_t i = 0; i < graph->kernel_count && driver < DRIVER_FOR_CLUSTERS; i++)
        if (graph->kernels[i].launch.cluster[0] > 0)
            return true;
    return false;
}

static void stop_counting(struct graph *graph)
{
    free(graph->kernels);
    graph->kernels = NULL;
    graph->kernel_count = 0;
}

static struct graph inspect(CUcontext context, CUgraph source)
{
    struct graph graph = {0};
    size_t count = 0;
    if (km_driver.cuGraphGetNodes(source, NULL, &count) != CUDA_SUCCESS || count == 0)
        return graph;
    CUgraphNode *nodes = km_alloc(count, sizeof *nodes);
    if (km_driver.cuGraphGetNodes(source, nodes, &count) != CUDA_SUCCESS)
        count = 0;
    graph.harmless = count > 0 && plan->counting && km_driver.can_inspect;
    bool chain = true;
    for (size_t i = 0; i < count; i++) {
        graph.harmless = add_node(context, nodes[i], &graph);
        chain = chain && graph.harmless && (i == 0 || follows(nodes[i], nodes[i - 1]));
    }
    free(nodes);
    if (!chain || graph.kernel_count > MOST_KERNELS || has_uncountable_cluster(&graph))
        stop_counting(&graph);
    return graph;
}

static struct graph *graph_of(CUgraphExec executable)
{
    const size_t number = km_index_add(&executables, &executable, sizeof executable);
    return number == graph_count ? KM_APPEND(graphs, graph_count) : &graphs[number];
}

static void replace(CUgraphExec executable, struct graph graph)
{
    km_lock(&lock);
    struct graph *held = graph_of(executable);
    free(held->kernels);
    *held = graph;
    km_unlock(&lock);
}

void km_graph_note(CUcontext context, CUgraphExec executable, CUgraph source)
{
    replace(executable, inspect(context, source));
}

void km_graph_forget(CUgraphExec executable)
{
    replace(executable, (struct graph){0});
}

/* A graph may hold kernels that nobody has watched, so it is watched as a whole. */
static void claim_kernels(const struct graph *graph, struct km_launch_target *kernels)
{
    const bool must_watch =
        !graph->watched && !km_safety_is_alone() && plan->schedule != KM_SCHEDULE_REPLAY;
    for (size_t i = 0; i < graph->kernel_count; i++) {
        km_quota_claim(&kernels[i], NULL);
        if (must_watch && kernels[i].step != KM_STEP_NONE)
            kernels[i].step = KM_STEP_WATCH;
    }
}

static void explain(void)
{
    static bool told;
    if (!told && plan->way.no_graphs)
        km_log_note("CUDA graphs were only timed, since counting one failed the self-check");
    else if (!told)
        km_log_note(
            "a CUDA graph was only timed: counting needs an unchanged chain of at most %d "
            "kernels, none of which waits, and driver 580 if they use clusters. Its kernels "
            "are counted where they also run outside it",
            MOST_KERNELS);
    told = true;
}

struct km_graph_launch km_graph_claim(CUgraphExec executable)
{
    km_lock(&lock);
    struct graph *graph = graph_of(executable);
    struct km_graph_launch launch = {NULL, graph->least_kernels, !graph->harmless};
    const bool countable = graph->kernels && !plan->way.no_graphs;
    const bool young = countable && graph->launches++ < (long long)plan->skip + CLAIMING_LAUNCHES &&
                       km_sample_is_possible(graph->kernels->function->device);
    if (plan->counting && !countable && (graph->least_kernels > 0 || !graph->harmless))
        explain();
    if (young || (graph->kernels && plan->way.tracing == KM_TRACING_NEVER))
        launch.kernels = memcpy(km_alloc(graph->kernel_count, sizeof *graph->kernels),
                                graph->kernels, graph->kernel_count * sizeof *graph->kernels);
    if (young)
        claim_kernels(graph, launch.kernels);
    km_unlock(&lock);
    return launch;
}

void km_graph_judge(CUgraphExec executable, bool ended)
{
    km_lock(&lock);
    struct graph *graph = graph_of(executable);
    graph->watched = graph->harmless = ended;
    if (!ended)
        stop_counting(graph);
    km_unlock(&lock);
}
