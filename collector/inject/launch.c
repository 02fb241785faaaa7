#include "collector/inject/launch.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "collector/cuda/driver.h"
#include "collector/inject/gate.h"
#include "collector/inject/graph.h"
#include "collector/inject/log.h"
#include "collector/inject/nvtx.h"
#include "collector/inject/safety.h"
#include "collector/inject/sample.h"
#include "collector/inject/thread.h"
#include "collector/inject/trace.h"

static const struct km_plan *plan;
static atomic_bool measuring;
static atomic_llong plain_launches, graph_launches; /* that were not counted, and so are traced */

/* What an enter callback leaves for its exit callback. */
static _Thread_local struct launch {
    CUgraphExec graph;
    enum km_launch_step step;
    bool waits;
    size_t expected; /* records */
    struct km_launch_target kernel, *kernels;
    size_t count;
} launch;

void km_launches_start(const struct km_plan *the_plan)
{
    plan = the_plan;
}

bool km_launches_measure(bool on, struct km_error *error)
{
    return atomic_exchange(&measuring, on) == on || km_trace_switch(on, error);
}

void km_launches_describe_gpus(void)
{
    static atomic_bool described;
    if (described || atomic_exchange(&described, true))
        return;
    km_driver_put_gpus(km_log_begin());
    km_log_end();
}

/* Whether the launch runs now, and does not just join a graph. */
static bool begin(CUstream stream, bool per_thread)
{
    km_launches_describe_gpus();
    km_ticker_wind();
    launch = (struct launch){0};
    if (stream ? stream != CU_STREAM_LEGACY : per_thread)
        km_safety_note_company("the program uses streams");
    return !km_gate_is_capturing();
}

static void settle(enum km_settlement settlement)
{
    for (size_t i = 0; i < launch.count; i++)
        km_quota_settle(&launch.kernels[i], settlement);
}

/* All kernels of a graph get the same counters, so those that need others must wait. */
static const struct km_launch_target *choose_leader(void)
{
    const struct km_launch_target *leader = NULL;
    for (struct km_launch_target *kernel = launch.kernels; kernel < launch.kernels + launch.count;
         kernel++) {
        if (!leader && kernel->step != KM_STEP_NONE)
            leader = kernel;
        if (leader && (kernel->step != leader->step || kernel->round.group != leader->round.group))
            km_quota_settle(kernel, KM_UNUSED);
    }
    return leader;
}

/* Takes the step that the launch is due, if it is safe, or else lets the launch pass. */
static void pass_gate(const CUpti_CallbackData *data, struct km_quota *quota)
{
    const struct km_launch_target *leader = choose_leader();
    km_trace_label(data->correlationId, km_nvtx_range(), quota);
    if (leader && km_gate_shut(data->context)) {
        if (measuring && (leader->step == KM_STEP_WATCH ||
                          km_sample_begin(data, launch.kernels, launch.count, leader))) {
            launch.step = leader->step;
            if (launch.step != KM_STEP_WATCH)
                km_trace_omit(data->correlationId);
            return;
        }
        km_gate_leave();
    }
    settle(KM_FAILED);
    if (plan->counting)
        km_gate_share();
}

static void enter_kernel(const CUpti_CallbackData *data, CUfunction handle,
                         const CUlaunchConfig *config, void **arguments, bool per_thread)
{
    const bool runs = begin(config ? config->hStream : NULL, per_thread);
    const struct km_known_function *function =
        runs && config && handle && plan->counting
            ? km_function_find(data->context, handle, data->symbolName)
            : NULL;
    launch.expected = runs && measuring;
    if (function && measuring) {
        launch.kernel = km_target_of(function, config, arguments);
        launch.kernels = &launch.kernel;
        launch.count = 1;
        if (km_sample_is_possible(function->device))
            km_quota_claim(&launch.kernel, arguments);
    }
    launch.waits = function && *function->waits;
    pass_gate(data, launch.kernel.quota);
}

/* A cooperative launch has the parameters of a plain one, less the last. */
void km_launch_plain(const CUpti_CallbackData *data, bool per_thread)
{
    const cuLaunchCooperativeKernel_params *of = data->functionParams;
    const CUlaunchConfig config = {of->gridDimX,  of->gridDimY,  of->gridDimZ,       of->blockDimX,
                                   of->blockDimY, of->blockDimZ, of->sharedMemBytes, of->hStream};
    enter_kernel(data, of->f, &config, of->kernelParams, per_thread);
}

void km_launch_extended(const CUpti_CallbackData *data, bool per_thread)
{
    const cuLaunchKernelEx_params *of = data->functionParams;
    enter_kernel(data, of->f, of->config, of->kernelParams, per_thread);
}

void km_launch_graph(const CUpti_CallbackData *data, bool per_thread)
{
    const cuGraphLaunch_params *of = data->functionParams;
    const bool runs = begin(of->hStream, per_thread);
    launch.graph = of->hGraph;
    launch.waits = runs;
    if (runs && measuring) {
        const struct km_graph_launch graph = km_graph_claim(of->hGraph);
        launch.kernels = graph.kernels;
        launch.count = graph.kernels ? graph.count : 0;
        launch.expected = graph.count;
        launch.waits = graph.may_wait;
    }
    pass_gate(data, NULL);
}

/*
 * Counting waits for a launch to end, so one must first be seen to end by itself. A first launch
 * shows too little: a kernel that waits is often launched once with its flag set, to load it.
 */
static enum km_settlement watch(CUcontext context)
{
    const bool ended = km_gate_settle(context);
    if (launch.graph)
        km_graph_judge(launch.graph, ended);
    else if (!ended)
        km_function_exclude(launch.kernel.function, "it had not ended by itself after 2 s, and may "
                                                    "wait for another kernel or for the host");
    launch.waits = !ended;
    for (size_t i = 0; i < launch.count; i++)
        launch.kernels[i].round.watched = !launch.kernels[i].warm_up;
    return ended ? KM_DONE : KM_STALLED;
}

/* With no trace, the callbacks are the only record of a launch. */
static void tally(void)
{
    for (size_t i = 0; i < launch.count; i++) {
        const struct km_shape shape = km_target_shape(&launch.kernels[i], km_nvtx_range());
        FILE *log = km_log_begin();
        fprintf(log, "launch\t%zu\t-1\t0\t%d\n", km_log_shape(&shape), launch.graph != NULL);
        km_log_defer();
    }
}

void km_launch_exit(const CUpti_CallbackData *data)
{
    const CUresult result = *(const CUresult *)data->functionReturnValue;
    if (launch.step == KM_STEP_REPLAY || launch.step == KM_STEP_PASS) {
        settle(km_sample_end(result, km_nvtx_range()) ? KM_DONE : KM_FAILED);
    } else if (result == CUDA_SUCCESS) {
        *(launch.graph ? &graph_launches : &plain_launches) += (long long)launch.expected;
        if (plan->way.tracing == KM_TRACING_NEVER)
            tally();
        if (launch.step == KM_STEP_WATCH)
            settle(watch(data->context));
    }
    settle(KM_FAILED);
    if (launch.waits)
        km_gate_note_waiter();
    if (launch.graph)
        free(launch.kernels);
}

void km_launches_finish(void)
{
    fprintf(km_log_begin(), "end\t%lld\t%lld\n", (long long)plain_launches,
            (long long)graph_launches);
    km_log_end();
}
