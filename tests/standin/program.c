/*
 * A driver-API program that does what its arguments say, one step for each, as in
 *     program launch:saxpy:100:4096:1:12 sync
 * where a launch is NAME:TIMES:BLOCKS:FMAS:BYTES, the last two for each of a block's 256 threads.
 * At the end it prints how many kernels ran.
 */
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cuda.h>
#include <cudaProfiler.h>
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define HAS_NVTX
#endif

#include "support/memory.h"

void standin_release(void);

enum { THREADS = 256, WORKERS = 4 };

struct step {
    const char *verb, *name;
    int numbers[4];
    CUfunction function;
};

static int own_counter, *counter = &own_counter; /* of the kernels that ran */
static CUstream stream;
static CUgraphExec executable;
static CUcontext context;

static void check(CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "program: CUDA error %d\n", (int)result);
    exit(1);
}

static void use_gpu(int index)
{
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, index));
    check(cuCtxSetCurrent(context));
}

static CUresult launch_once(const struct step *step)
{
    static _Atomic uint64_t address = 0x7f0000000000;
    struct {
        int fmas, bytes;
        uint64_t address;
    } sizes = {step->numbers[2], step->numbers[3], atomic_fetch_add(&address, 512)};
    void *arguments[] = {&counter, &sizes, &sizes.bytes};
    const unsigned blocks = (unsigned)step->numbers[1];
    CUlaunchAttribute pairs = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                               .value.clusterDim = {2, 1, 1}};
    if (strcmp(step->verb, "cluster") == 0)
        return cuLaunchKernelEx(
            &(CUlaunchConfig){blocks, 1, 1, THREADS, 1, 1, 0, stream, &pairs, 1}, step->function,
            arguments, NULL);
    if (strcmp(step->verb, "cooperative") == 0)
        return cuLaunchCooperativeKernel(step->function, blocks, 1, 1, THREADS, 1, 1, 0, stream,
                                         arguments);
    return cuLaunchKernel(step->function, blocks, 1, 1, THREADS, 1, 1, 0, stream, arguments, NULL);
}

static void *launch_all(void *argument)
{
    const struct step *step = argument;
    check(cuCtxSetCurrent(context));
    for (int i = 0; i < step->numbers[0]; i++)
        check(launch_once(step));
    return NULL;
}

/* As the runtime does, it launches a CUkernel in place of a function. */
static void load(struct step *step)
{
    CUmodule module;
    check(cuModuleLoadData(&module, ""));
    check(cuLibraryGetKernel((CUkernel *)&step->function, (CUlibrary)module, step->name));
}

static void launch(struct step *step)
{
    load(step);
    launch_all(step);
}

static void launch_wrongly(struct step *step)
{
    load(step);
    printf("error %d\n", (int)launch_once(step));
}

static void launch_in_threads(struct step *step)
{
    pthread_t workers[WORKERS];
    load(step);
    stream = CU_STREAM_PER_THREAD;
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, launch_all, step);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    stream = NULL;
}

static void *keep_copying(void *done)
{
    check(cuCtxSetCurrent(context));
    do
        check(cuMemcpyHtoD(1, done, 1));
    while (!*(atomic_bool *)done);
    return NULL;
}

static void *keep_forking(void *done)
{
    do
        if (fork() == 0)
            _exit(0);
    while (wait(NULL) > 0 && !*(atomic_bool *)done);
    return NULL;
}

/* As a data loader does. */
static void launch_beside_thread(struct step *step)
{
    pthread_t copier;
    atomic_bool done = false;
    pthread_create(&copier, NULL, strcmp(step->verb, "loader") == 0 ? keep_copying : keep_forking,
                   (void *)&done);
    launch(step);
    check(cuCtxSynchronize());
    done = true;
    pthread_join(copier, NULL);
}

static void hold_stream(struct step *step)
{
    check(strcmp(step->name, "value") == 0 ? cuStreamWaitValue32(stream, 1, 1, 0)
                                           : cuLaunchHostFunc(stream, free, NULL));
}

static int number_of(const struct step *step)
{
    return (int)strtol(step->name, NULL, 10);
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart,
                            CUevent hEnd); // NOLINT(readability-redundant-declaration)

/* Times each launch with events, as an autotuner does, and says how many were held up. */
static void tune(struct step *step)
{
    CUevent events[2];
    int slow = 0;
    load(step);
    for (size_t i = 0; i < KM_COUNT(events); i++)
        check(cuEventCreate(&events[i], CU_EVENT_DEFAULT));
    for (int i = 0; i < step->numbers[0]; i++) {
        float milliseconds;
        check(cuEventRecord(events[0], stream));
        check(launch_once(step));
        check(cuEventRecord(events[1], stream));
        check(cuEventElapsedTime(&milliseconds, events[0], events[1]));
        slow += milliseconds > 100;
    }
    printf("%d slow trials\n", slow);
}

/* After "map:1" kernels are given the mapped memory. "allocate" takes MiB. "flag" ends a wait. */
static void prepare(struct step *step)
{
    CUdeviceptr data;
    void *mapped;
    if (strcmp(step->verb, "stream") == 0) {
        check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    } else if (strcmp(step->verb, "map") == 0) {
        check(cuMemHostAlloc(&mapped, sizeof *counter, CU_MEMHOSTALLOC_DEVICEMAP));
        counter = number_of(step) ? mapped : counter;
    } else if (strcmp(step->verb, "allocate") == 0) {
        check(cuMemAlloc(&data, (size_t)number_of(step) << 20));
    } else if (strcmp(step->verb, "flag") == 0) {
        standin_release();
    } else {
        check(strcmp(step->verb, "peer") == 0 ? cuCtxEnablePeerAccess(context, 0)
                                              : cuIpcGetMemHandle(&(CUipcMemHandle){0}, 1));
    }
}

/* Launches between "capture" and "end" or "update" make a graph, which "graph:TIMES" runs. */
static void use_graph(struct step *step)
{
    CUgraph graph;
    CUgraphExecUpdateResultInfo outcome;
    if (strcmp(step->verb, "capture") == 0) {
        stream = CU_STREAM_PER_THREAD;
        check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    } else if (strcmp(step->verb, "graph") == 0) {
        for (int i = 0; i < number_of(step); i++)
            check(cuGraphLaunch(executable, NULL));
    } else {
        check(cuStreamEndCapture(stream, &graph));
        check(strcmp(step->verb, "end") == 0 ? cuGraphInstantiate(&executable, graph, 0)
                                             : cuGraphExecUpdate(executable, graph, &outcome));
        check(cuGraphDestroy(graph));
        stream = NULL;
    }
}

static void use_memory(struct step *step)
{
    const size_t bytes = (size_t)number_of(step);
    CUdeviceptr data;
    check(strcmp(step->verb, "managed") == 0 ? cuMemAllocManaged(&data, bytes, CU_MEM_ATTACH_GLOBAL)
                                             : cuMemAlloc(&data, bytes));
    check(cuMemsetD8(data, 0, bytes / 4));
    check(cuMemcpyHtoD(data, step, bytes));
    check(cuMemcpyDtoH(step, data, bytes / 2));
}

static void use_driver(struct step *step)
{
    if (strcmp(step->verb, "gpu") == 0)
        use_gpu(number_of(step));
    else if (strcmp(step->verb, "reset") == 0)
        check(cuDevicePrimaryCtxReset(0));
    else if (strcmp(step->verb, "sync") == 0)
        check(cuCtxSynchronize());
    else
        check(strcmp(step->verb, "start") == 0 ? cuProfilerStart() : cuProfilerStop());
}

#ifdef HAS_NVTX
/* "domain" pushes a registered string as Python's nvtx does, and "open" starts a range for good. */
static void use_nvtx(struct step *step)
{
    if (strcmp(step->verb, "push") == 0) {
        nvtxRangePushA(step->name);
    } else if (strcmp(step->verb, "open") == 0) {
        nvtxRangeStartA(step->name);
    } else if (strcmp(step->verb, "domain") == 0) {
        nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
        const nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                             .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                             .message.registered =
                                                 nvtxDomainRegisterStringA(domain, step->name)};
        nvtxDomainRangePushEx(domain, &event);
    } else {
        nvtxRangePop();
    }
}

static void exit_at_once(int signal_number)
{
    (void)signal_number;
    exit(0); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do so */
}

/* Exits from a signal handler in the middle of an NVTX call, which faults on reading its text. */
static void interrupt_nvtx(struct step *step)
{
    (void)step;
    signal(SIGSEGV, exit_at_once);
    nvtxRangePushA(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
#endif

/* The child goes on with the remaining steps if "fork:1", and else just exits. */
static void fork_child(struct step *step)
{
    fflush(stdout);
    if (fork() != 0)
        wait(NULL);
    else if (!number_of(step))
        exit(0);
}

static void nap(struct step *step)
{
    usleep(1000 * (useconds_t)number_of(step));
}

/* Has no descriptor to spare while it waits for the GPU. */
static void starve(struct step *step)
{
    (void)step;
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    check(cuCtxSynchronize());
    setrlimit(RLIMIT_NOFILE, &usual);
}

/* Launches with no memory left to allocate. */
static void launch_when_full(struct step *step)
{
    struct rlimit usual;
    load(step);
    getrlimit(RLIMIT_DATA, &usual);
    setrlimit(RLIMIT_DATA, &(struct rlimit){1, usual.rlim_max});
    static void *hoard;
    for (size_t size = 1 << 20; size >= sizeof hoard; size /= 2)
        for (void **block; (block = malloc(size)); hoard = block)
            *block = hoard;
    launch_all(step);
    check(cuCtxSynchronize());
    setrlimit(RLIMIT_DATA, &usual);
}

static volatile sig_atomic_t signals_seen;

static void see_signal(int signal_number)
{
    (void)signal_number;
    signals_seen++;
}

/* Says how often a signal arrives before the input ends. It waits for the first. */
static void count_signals(struct step *step)
{
    sigaction(number_of(step),
              &(struct sigaction){.sa_handler = see_signal, .sa_flags = SA_RESTART}, NULL);
    printf("ready\n");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    for (int milliseconds = 0; !signals_seen && milliseconds < 30000; milliseconds++)
        usleep(1000);
    printf("%d signals\n", (int)signals_seen);
}

static void finish(struct step *step)
{
    fflush(stdout);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (strcmp(step->verb, "pthread_exit") == 0)
        pthread_exit(NULL);
    if (strcmp(step->verb, "_exit") == 0)
        _exit(number_of(step));
    if (strcmp(step->verb, "exit") == 0)
        exit(number_of(step));
    signal(number_of(step), SIG_DFL);
    raise(number_of(step));
}

static void echo(struct step *step)
{
    printf("%s\n", step->name);
    fflush(stdout);
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
}

static void print_memory(struct step *step)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%s %ld KiB\n", step->verb, usage.ru_maxrss);
}

/* Brings its own CUPTI, as PyTorch does. "own:PATH:1" also subscribes, as its profiler does. */
static void bring_cupti(struct step *step)
{
    void *library = dlopen(step->name, RTLD_NOW);
    int (*subscribe)(void **, void (*)(void), void *);
    void *subscriber;
    *(void **)&subscribe = dlsym(library, "cuptiSubscribe");
    if (step->numbers[0])
        subscribe(&subscriber, abort, NULL);
}

static void close_files(struct step *step)
{
    (void)step;
    for (int file = 3; file < 256; file++)
        close(file);
    setlocale(LC_ALL, "");
}

static const struct verb {
    const char *names;
    void (*perform)(struct step *step);
    bool needs_cuda;
} verbs[] = {
    {" launch cluster cooperative ", launch, true},
    {" try ", launch_wrongly, true},
    {" threads ", launch_in_threads, true},
    {" loader forker ", launch_beside_thread, true},
    {" tune ", tune, true},
    {" stream map peer share allocate flag ", prepare, true},
    {" hold ", hold_stream, true},
    {" capture end update graph ", use_graph, true},
    {" copy managed ", use_memory, true},
    {" gpu reset sync start stop ", use_driver, true},
#ifdef HAS_NVTX
    {" push pop open domain ", use_nvtx},
    {" interrupt ", interrupt_nvtx},
#endif
    {" fork ", fork_child},
    {" nap ", nap},
    {" starve ", starve, true},
    {" full ", launch_when_full, true},
    {" signals ", count_signals},
    {" exit _exit pthread_exit raise ", finish},
    {" echo ", echo},
    {" memory ", print_memory},
    {" own ", bring_cupti},
    {" settle ", close_files},
};

static bool perform(char *text)
{
    struct step step = {.verb = strsep(&text, ":")};
    step.name = text ? strsep(&text, ":") : "";
    for (size_t i = 0; text && i < KM_COUNT(step.numbers); i++)
        step.numbers[i] = (int)strtol(strsep(&text, ":"), NULL, 10);
    char word[32];
    snprintf(word, sizeof word, " %s ", step.verb);
    for (const struct verb *verb = verbs; verb < verbs + KM_COUNT(verbs); verb++) {
        if (!strstr(verb->names, word))
            continue;
        if (verb->needs_cuda && !context)
            use_gpu(0);
        verb->perform(&step);
        return true;
    }
    return false;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!perform(argv[i])) {
            fprintf(stderr, "program: no step is called %s\n", argv[i]);
            return 2;
        }
    }
    printf("%d kernels ran\n", *counter);
    return 0;
}
