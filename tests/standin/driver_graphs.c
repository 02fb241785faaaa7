/* The stand-in driver: one stream capture at a time, and graphs. */
#include <stdatomic.h>

#include "tests/standin/standin.h"

enum { MOST_NODES = 16 };

struct CUgraphNode_st {
    struct standin_kernel kernel;
    void *arguments[3];
    CUgraphNode previous;
};

struct CUgraph_st {
    struct CUgraphNode_st nodes[MOST_NODES];
    size_t count;
};

struct CUgraphExec_st {
    struct CUgraph_st graph;
};

static _Atomic(CUgraph) captured;

bool standin_is_capturing(void)
{
    return captured;
}

/* Launches on stream 0 go past a capture. The fault "branches" leaves the nodes unordered. */
bool standin_capture(CUstream stream, const struct standin_kernel *kernel)
{
    CUgraph graph = captured;
    if (!graph || !stream)
        return false;
    standin_require(graph->count < MOST_NODES, "a graph is small");
    CUgraphNode node = &graph->nodes[graph->count++];
    *node = (struct CUgraphNode_st){
        *kernel, {&node->kernel.counter, &node->kernel.fmas, &node->kernel.bytes}};
    node->kernel.in_graph = true;
    if (graph->count > 1 && !standin_fault("branches"))
        node->previous = node - 1;
    return true;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    (void)Flags;
    *phStream = standin_new(1);
    return standin_announce(ID(cuStreamCreate), NULL);
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    const cuStreamBeginCapture_v2_params parameters = {hStream, mode};
    struct standin_call call = standin_enter(ID(cuStreamBeginCapture_v2), &parameters, NULL);
    if (hStream)
        captured = standin_new(sizeof(struct CUgraph_st));
    return standin_exit(&call, hStream ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    const cuStreamEndCapture_params parameters = {hStream, phGraph};
    struct standin_call call = standin_enter(ID(cuStreamEndCapture), &parameters, NULL);
    *phGraph = atomic_exchange(&captured, NULL);
    return standin_exit(&call, *phGraph ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    const cuGraphInstantiateWithFlags_params parameters = {phGraphExec, hGraph, flags};
    struct standin_call call = standin_enter(ID(cuGraphInstantiateWithFlags), &parameters, NULL);
    *phGraphExec = standin_new(sizeof **phGraphExec);
    (*phGraphExec)->graph = *hGraph;
    return standin_exit(&call, CUDA_SUCCESS);
}

CUresult cuGraphExecUpdate(CUgraphExec hGraphExec, CUgraph hGraph,
                           CUgraphExecUpdateResultInfo *resultInfo)
{
    const cuGraphExecUpdate_v2_params parameters = {hGraphExec, hGraph, resultInfo};
    struct standin_call call = standin_enter(ID(cuGraphExecUpdate_v2), &parameters, NULL);
    hGraphExec->graph = *hGraph;
    return standin_exit(&call, CUDA_SUCCESS);
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    *hGraph = (struct CUgraph_st){0};
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    const cuGraphLaunch_params parameters = {hGraphExec, hStream};
    struct standin_call call = standin_enter(ID(cuGraphLaunch), &parameters, NULL);
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < hGraphExec->graph.count && result == CUDA_SUCCESS; i++)
        result = standin_run(&hGraphExec->graph.nodes[i].kernel, call.data.correlationId);
    return standin_exit(&call, result);
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes)
{
    for (size_t i = 0; nodes && i < *numNodes; i++)
        nodes[i] = &hGraph->nodes[i];
    *numNodes = hGraph->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode hNode, CUgraphNodeType *type)
{
    *type = CU_GRAPH_NODE_TYPE_KERNEL;
    return hNode->kernel.function ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode hNode, CUgraphNode *dependencies,
                                       CUgraphEdgeData *edgeData, size_t *numDependencies)
{
    (void)edgeData;
    dependencies[0] = hNode->previous;
    *numDependencies = hNode->previous != NULL;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode hNode, CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    const CUlaunchConfig *of = &hNode->kernel.config;
    *nodeParams = (CUDA_KERNEL_NODE_PARAMS){
        hNode->kernel.function, of->gridDimX,  of->gridDimY,       of->gridDimZ,    of->blockDimX,
        of->blockDimY,          of->blockDimZ, of->sharedMemBytes, hNode->arguments};
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode hNode, CUkernelNodeAttrID attr,
                                       CUkernelNodeAttrValue *value_out)
{
    const unsigned size = hNode->kernel.cluster;
    *value_out = (CUkernelNodeAttrValue){.clusterDim = {size, size > 0, size > 0}};
    return attr == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
