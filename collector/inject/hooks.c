#include "collector/inject/hooks.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <string.h>

#include "collector/inject/gate.h"
#include "collector/inject/graph.h"
#include "collector/inject/guard.h"
#include "collector/inject/launch.h"
#include "collector/inject/log.h"
#include "collector/inject/safety.h"
#include "collector/inject/sample.h"
#include "collector/inject/thread.h"
#include "collector/inject/trace.h"
#include "support/text.h"

enum { MOST_IDS = 2048 };

static const struct km_plan *plan;
static atomic_bool stopped;

static bool succeeded(const CUpti_CallbackData *data)
{
    return *(const CUresult *)data->functionReturnValue == CUDA_SUCCESS;
}

/* Work that may wait for what the program does next, so that synchronising would hang */

static void enter_waiter(const CUpti_CallbackData *data, bool per_thread)
{
    (void)data, (void)per_thread;
    km_gate_share();
    km_gate_note_waiter();
}

/* Graphs and stream capture */

static void enter_begin_capture(const CUpti_CallbackData *data, bool per_thread)
{
    (void)data, (void)per_thread;
    km_gate_count_captures(1);
}

static void exit_begin_capture(const CUpti_CallbackData *data)
{
    if (!succeeded(data))
        km_gate_count_captures(-1);
}

static void exit_end_capture(const CUpti_CallbackData *data)
{
    const CUresult result = *(const CUresult *)data->functionReturnValue;
    const bool ended = result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                       result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    if (ended && km_gate_is_capturing())
        km_gate_count_captures(-1);
}

/* Every way to instantiate begins with these two parameters. */
static void exit_instantiate(const CUpti_CallbackData *data)
{
    const cuGraphInstantiateWithFlags_params *of = data->functionParams;
    if (succeeded(data))
        km_graph_note(data->context, *of->phGraphExec, of->hGraph);
}

/* Every way to change an executable graph has it as the first parameter. */
static void enter_change_graph(const CUpti_CallbackData *data, bool per_thread)
{
    (void)per_thread;
    km_graph_forget(*(const CUgraphExec *)data->functionParams);
}

/* Memory and events */

/* These all begin with a pointer and a size. */
static void exit_allocate(const CUpti_CallbackData *data)
{
    if (succeeded(data))
        km_safety_note_allocation(((const cuMemAlloc_v2_params *)data->functionParams)->bytesize);
}

static void exit_allocate_rows(const CUpti_CallbackData *data)
{
    const cuMemAllocPitch_v2_params *of = data->functionParams;
    if (succeeded(data))
        km_safety_note_allocation(*of->pPitch * of->Height);
}

static void exit_managed(const CUpti_CallbackData *data)
{
    static atomic_bool told;
    if (succeeded(data) && !atomic_exchange(&told, true))
        km_log_note("the program uses managed memory, so the times include any page faults");
}

static void exit_create_event(const CUpti_CallbackData *data)
{
    const cuEventCreate_params *of = data->functionParams;
    if (succeeded(data))
        km_safety_note_event(*of->phEvent, !(of->Flags & CU_EVENT_DISABLE_TIMING));
}

static void exit_record_event(const CUpti_CallbackData *data)
{
    km_safety_note_record(*(const CUevent *)data->functionParams);
}

static void exit_read_events(const CUpti_CallbackData *data)
{
    (void)data;
    km_safety_note_reading();
}

/* The rest */

static void bound_run(bool on)
{
    struct km_error error;
    if (!plan->start_stop)
        return;
    km_gate_share();
    if (!km_launches_measure(on, &error))
        km_log_gap("launches may be missing: %s", error.message);
}

static void exit_profiler_start(const CUpti_CallbackData *data)
{
    (void)data;
    bound_run(true);
}

static void exit_profiler_stop(const CUpti_CallbackData *data)
{
    (void)data;
    bound_run(false);
}

/* A program that crashes or calls _exit() has usually just waited for its results. */
static void exit_wait(const CUpti_CallbackData *data)
{
    if (succeeded(data))
        km_launches_describe_gpus();
    km_trace_offer_flush();
}

/* CUPTI forbids a flush in its own callback for the end of a context. */
static void enter_end_context(const CUpti_CallbackData *data, bool per_thread)
{
    (void)data, (void)per_thread;
    km_gate_drain();
    km_gate_share();
    km_trace_offer_flush();
}

/*
 * Calls go by name, less any suffix for the per-thread stream, so that those of a newer CUDA are
 * followed too. The first row that matches holds.
 */
static const struct hook {
    const char *pattern;
    void (*enter)(const CUpti_CallbackData *data, bool per_thread);
    void (*exit)(const CUpti_CallbackData *data);
    const char *company; /* why a kernel may no longer be alone */
    bool for_counting;   /* a run that only times has no need of it */
} hooks[] = {
    {"cuLaunch@(|Cooperative)Kernel", km_launch_plain, km_launch_exit},
    {"cuLaunchKernelEx", km_launch_extended, km_launch_exit},
    {"cuGraphLaunch", km_launch_graph, km_launch_exit},
    {"cuStreamBegin@(C|Rec)apture*", enter_begin_capture, exit_begin_capture},
    {"cuStreamEndCapture*", NULL, exit_end_capture},
    {"cuGraphInstantiate*", NULL, exit_instantiate},
    {"cuGraph@(Exec@(Destroy|Update|KernelNodeSet|NodeSet|ChildGraph)|NodeSetEnabled)*",
     enter_change_graph},
    {"cuProfilerStart", NULL, exit_profiler_start},
    {"cuProfilerStop", NULL, exit_profiler_stop},
    {"cu@(@(Ctx|Stream|Event)Synchronize*|MemcpyDtoH_v2)", NULL, exit_wait},
    {"cu@(CtxDestroy|DevicePrimaryCtx@(Reset|Release))*", enter_end_context},
    {"cu@(MemAlloc|LibraryGet)Managed", NULL, exit_managed, "the program uses managed memory"},
    {"cu@(Stream@(WaitValue|BatchMemOp|AddCallback)|LaunchHostFunc|WaitExternalSem)*", enter_waiter,
     .for_counting = true},
    {"cuMemAlloc@(_v2|Async|FromPoolAsync)", NULL, exit_allocate, .for_counting = true},
    {"cuMemAllocPitch_v2", NULL, exit_allocate_rows, .for_counting = true},
    {"cuEventCreate", NULL, exit_create_event, .for_counting = true},
    {"cuEventRecord*", NULL, exit_record_event, .for_counting = true},
    {"cuEventElapsedTime*", NULL, exit_read_events, .for_counting = true},
    {"cu@(|GreenCtx)StreamCreate*", .company = "the program uses streams", true},
    {"cuMem@(AllocHost|HostAlloc|HostRegister)*", .company = "the program maps memory of the host",
     true},
    {"cu@(Ipc|CtxEnablePeer|Multicast|ImportExternal|Graphics|LogicalEndpoint|PointerSet|"
     "Mem@(Map|Export|Import|GetHandleFor|Pool@(Export|Import|SetAccess)))*",
     .company = "the program maps memory that another GPU or process may share", true},
    {"cuMem*", .for_counting = true},
};

static struct followed {
    const struct hook *hook;
    bool per_thread;
    /* The counters see all traffic, so other threads may not copy, set, allocate or free. */
    bool uses_memory;
} followed[MOST_IDS];

static void enter(const struct followed *call, const CUpti_CallbackData *data)
{
    if (call->uses_memory)
        km_gate_share();
    if (call->hook->company)
        km_safety_note_company(call->hook->company);
    if (call->hook->enter)
        call->hook->enter(data, call->per_thread);
}

static void on_driver_call(const struct followed *call, const CUpti_CallbackData *data)
{
    static _Thread_local int depth; /* our own driver calls, and CUPTI's, come back to us */
    static _Thread_local bool hooked;
    const bool entering = data->callbackSite == CUPTI_API_ENTER;
    if (entering && depth++ == 0) {
        hooked = !stopped;
        if (hooked)
            KM_GUARDED(enter(call, data));
    } else if (!entering && depth == 1 && hooked && call->hook->exit) {
        KM_GUARDED(call->hook->exit(data));
    }
    if (depth == 1 && km_guard_is_off())
        km_sample_abandon();
    if (!entering && depth > 0 && --depth == 0)
        km_gate_leave();
}

static void on_fatal_error(const CUpti_StateData *state)
{
    km_log_gap("CUPTI stopped measuring, with error %d: %s", (int)state->notification.result,
               state->notification.message ? state->notification.message : "it gave no reason");
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)unused;
    const int program_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_STATE && !stopped && !km_log_is_open())
        KM_GUARDED(on_fatal_error(data));
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && !km_thread_is_ours())
        km_functions_forget();
    else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && !km_thread_is_ours() && id < MOST_IDS &&
             followed[id].hook)
        on_driver_call(&followed[id], data);
    errno = program_errno;
}

static struct followed follow(CUpti_CallbackId id)
{
    const char *full = NULL;
    char name[128];
    if (km_cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &full) != CUPTI_SUCCESS ||
        !full)
        return (struct followed){0};
    const bool per_thread = km_text_ends(full, "_ptsz") || km_text_ends(full, "_ptds");
    snprintf(name, sizeof name, "%.*s", (int)(strlen(full) - (per_thread ? strlen("_ptsz") : 0)),
             full);
    for (const struct hook *hook = hooks; hook < hooks + KM_COUNT(hooks); hook++)
        if ((plan->counting || !hook->for_counting) &&
            fnmatch(hook->pattern, name, FNM_EXTMATCH) == 0)
            return (struct followed){hook, per_thread,
                                     plan->counting && km_text_starts(name, "cuMem")};
    return (struct followed){0};
}

bool km_hooks_start(const struct km_plan *the_plan, struct km_error *error)
{
    plan = the_plan;
    CUpti_SubscriberHandle subscriber;
    if (!KM_CUPTI(error, cuptiSubscribe, &subscriber, on_callback, NULL) ||
        !km_trace_start(plan, error))
        return false;
    km_gate_guard_forks(); /* last, since a sample that a fork waits for needs the other locks */
    for (CUpti_CallbackId id = 1; id < MOST_IDS; id++) {
        followed[id] = follow(id);
        if (followed[id].hook)
            km_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    km_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                 CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    km_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                 CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
    km_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE,
                                 CUPTI_CBID_STATE_FATAL_ERROR);
    return plan->start_stop || km_launches_measure(true, error);
}

void km_hooks_stop(void)
{
    stopped = true;
}
