// Kernels whose FLOPs and bytes are known exactly, and the workloads that tests/gpu/run times.
//   known answers FILE    runs them, and lists what each should count in FILE
//   known cost LAUNCHES [GIB]    small launches of 20 kernels, with that much memory allocated
//   known features [_exit]    graphs, clusters, cooperative launches, threads, a held stream
//   known harm kernel|host|mapped|fork|leave    what counting could hang or spoil
#include <atomic>
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>
#include <vector>

constexpr int THREADS = 256, BLOCKS = 1024, LOOPS = 4096, REPEATS = 4;

// Enough for a sample that takes one pass from each launch.
constexpr int ANSWER_REPEATS = 12;

static void check(cudaError_t result)
{
    if (result == cudaSuccess)
        return;
    fprintf(stderr, "known: %s\n", cudaGetErrorString(result));
    exit(1);
}

static __device__ size_t thread_index()
{
    return size_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

extern "C" __global__ void known_nothing()
{
}

extern "C" __global__ void known_fp32(float *out, float a, int loops)
{
    float x = a;
#pragma unroll 1
    for (int i = 0; i < loops; i++)
        x = __fmaf_rn(__fmul_rn(__fadd_rn(x, a), a), a, a);
    out[thread_index()] = x;
}

extern "C" __global__ void known_fp64(double *out, double a, int loops)
{
    double x = a;
#pragma unroll 1
    for (int i = 0; i < loops; i++)
        x = __fma_rn(__dmul_rn(__dadd_rn(x, a), a), a, a);
    out[thread_index()] = x;
}

// Two chains use both FP16 pipes. Work on the tensor pipe alone would pass for loads of constants.
extern "C" __global__ void known_fp16(unsigned *out, unsigned a, int loops)
{
    unsigned x = a + threadIdx.x, y = a - threadIdx.x;
#pragma unroll 1
    for (int i = 0; i < loops; i++)
        asm volatile("fma.rn.f16x2 %0, %0, %2, %2; fma.rn.f16x2 %1, %1, %2, %2;"
                     : "+r"(x), "+r"(y)
                     : "r"(a));
    out[thread_index()] = x ^ y;
}

extern "C" __global__ void known_mma(float4 *out, unsigned a, int loops)
{
    float4 c = {};
#if __CUDA_ARCH__ >= 800
#pragma unroll 1
    for (int i = 0; i < loops; i++)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, "
                     "{%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
                     : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
                     : "r"(a));
#endif
    out[thread_index()] = c;
}

extern "C" __global__ void known_copy(float4 *to, const float4 *from)
{
    to[thread_index()] = from[thread_index()];
}

// These two have no exact answer: they show the size of a DRAM fetch, and data that stays in L2.
extern "C" __global__ void known_strided(int *data)
{
    if (data[32 * thread_index()] == -1)
        data[0] = 0;
}

extern "C" __global__ void known_cached(int *data, int loops)
{
    int sum = 0;
    for (int i = 0; i < loops; i++)
        sum += __ldcg(data + (thread_index() + size_t(i) * THREADS) % (BLOCKS * THREADS));
    if (sum == -1)
        data[0] = 0;
}

extern "C" __global__ void known_increment(int *counts)
{
    counts[thread_index()]++;
}

extern "C" __global__ void known_cooperative(int *counts)
{
    cooperative_groups::this_grid().sync();
    counts[thread_index()]++;
}

extern "C" __global__ void known_await(volatile int *flag, int *counts)
{
    while (!*flag)
        continue;
    *flag = 0;
    counts[0]++;
}

extern "C" __global__ void known_raise(volatile int *flag)
{
    *flag = 1;
}

template <int N> __global__ void workload(float *data)
{
    data[thread_index()] = data[thread_index()] * N + 1;
}

template <typename T> static T *zeroed(size_t bytes)
{
    T *memory;
    check(cudaMalloc(&memory, bytes));
    check(cudaMemset(memory, 0, bytes));
    return memory;
}

static int attribute(cudaDeviceAttr which)
{
    int value;
    check(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

// A replayed launch must leave memory as one launch would.
static void require_counts(const int *counts, int threads, int expected)
{
    std::vector<int> copy(threads);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(copy.data(), counts, threads * sizeof(int), cudaMemcpyDefault));
    for (int i = 0; i < threads; i++) {
        if (copy[i] != expected) {
            fprintf(stderr, "known: element %d is %d, not %d\n", i, copy[i], expected);
            exit(1);
        }
    }
}

// The compiler loads some constants with HFMA2, which the FP16 counters see.
static void list_answers(FILE *file, size_t bytes, bool has_mma)
{
    const double steps = double(BLOCKS) * THREADS * LOOPS;
    fprintf(file, "known_nothing fp32 0 0\n");
    fprintf(file, "known_fp32 fp32 %.0f 0\n", 4 * steps);
    fprintf(file, "known_fp64 fp64 %.0f 0\n", 4 * steps);
    fprintf(file, "known_fp16 fp16 %.0f 0.002\n", 8 * steps);
    if (has_mma)
        fprintf(file, "known_mma tensor_fp16 %.0f 0\n", 4096 * steps / 32);
    fprintf(file, "known_copy dram %zu 0.02\n", 2 * bytes);
}

static void run_answers(const char *path)
{
    size_t free_bytes, total, bytes = size_t(4) << 30;
    check(cudaMemGetInfo(&free_bytes, &total));
    while (5 * bytes > free_bytes)
        bytes /= 2;
    const bool has_mma = attribute(cudaDevAttrComputeCapabilityMajor) >= 8;
    float4 *from = zeroed<float4>(bytes), *to = zeroed<float4>(bytes);
    int *counts = zeroed<int>(BLOCKS * THREADS * sizeof(int));
    for (int i = 0; i < ANSWER_REPEATS; i++) {
        known_nothing<<<1, 32>>>();
        known_fp32<<<BLOCKS, THREADS>>>(&to->x, 0.5f, LOOPS);
        known_fp64<<<BLOCKS, THREADS>>>(reinterpret_cast<double *>(to), 0.5, LOOPS);
        known_fp16<<<BLOCKS, THREADS>>>(reinterpret_cast<unsigned *>(to), 0x38003800, LOOPS);
        if (has_mma)
            known_mma<<<BLOCKS, THREADS>>>(to, 0, LOOPS);
        known_copy<<<bytes / sizeof(float4) / THREADS, THREADS>>>(to, from);
        known_strided<<<bytes / 128 / THREADS, THREADS>>>(reinterpret_cast<int *>(from));
        known_cached<<<BLOCKS, THREADS>>>(reinterpret_cast<int *>(from), LOOPS / 4);
        known_increment<<<BLOCKS, THREADS>>>(counts);
    }
    require_counts(counts, BLOCKS * THREADS, ANSWER_REPEATS);
    FILE *file = fopen(path, "w");
    if (!file)
        check(cudaErrorFileNotFound);
    list_answers(file, bytes, has_mma);
    fclose(file);
}

template <int... N>
static void run_cost(long launches, double gib, std::integer_sequence<int, N...>)
{
    void (*const kernels[])(float *) = {workload<N>...};
    float *data = zeroed<float>(BLOCKS * THREADS * sizeof(float) + size_t(gib * (1 << 30)));
    for (long i = 0; i < launches; i++)
        kernels[i % sizeof...(N)]<<<BLOCKS, THREADS>>>(data);
    check(cudaDeviceSynchronize());
}

static void launch_graph(int *counts)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    known_increment<<<2, THREADS, 0, stream>>>(counts);
    known_increment<<<4, THREADS, 0, stream>>>(counts);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable, graph, 0));
    check(cudaGraphDestroy(graph));
    for (int i = 0; i < REPEATS; i++)
        check(cudaGraphLaunch(executable, stream));
    require_counts(counts, 2 * THREADS, 2 * REPEATS);
}

static void launch_from_thread(int blocks)
{
    int *counts = zeroed<int>(blocks * THREADS * sizeof(int));
    check(cudaDeviceSynchronize());
    for (int i = 0; i < REPEATS; i++)
        known_increment<<<blocks, THREADS, 0, cudaStreamPerThread>>>(counts);
    require_counts(counts, blocks * THREADS, REPEATS);
}

static void await_flag(void *flag)
{
    while (!*static_cast<std::atomic<bool> *>(flag))
        std::this_thread::yield();
}

// Counting the first launch would wait for the flag for good. The kernel must be loaded already.
static void launch_behind_host(int *counts)
{
    std::atomic<bool> flag(false);
    check(cudaLaunchHostFunc(0, await_flag, &flag));
    for (int i = 0; i < REPEATS; i++) {
        known_increment<<<64, THREADS>>>(counts);
        flag = true;
    }
    require_counts(counts, 64 * THREADS, REPEATS);
}

static void run_features()
{
    const size_t bytes = BLOCKS * THREADS * sizeof(int);
    launch_graph(zeroed<int>(bytes));

    int *counts = zeroed<int>(bytes);
    void *arguments[] = {&counts};
    cudaLaunchAttribute pairs = {cudaLaunchAttributeClusterDimension};
    pairs.val.clusterDim = {2, 1, 1};
    const cudaLaunchConfig_t config = {8, THREADS, 0,
                                       0, &pairs,  unsigned(attribute(cudaDevAttrClusterLaunch))};
    check(cudaFuncSetAttribute(known_cooperative, cudaFuncAttributePreferredSharedMemoryCarveout,
                               50));
    for (int i = 0; i < REPEATS; i++) {
        check(cudaLaunchCooperativeKernel((void *)known_cooperative, 8, THREADS, arguments));
        check(cudaLaunchKernelEx(&config, known_increment, counts));
    }
    require_counts(counts, 8 * THREADS, 2 * REPEATS);

    launch_behind_host(zeroed<int>(bytes));

    std::thread first(launch_from_thread, 16), second(launch_from_thread, 32);
    first.join();
    second.join();
}

// A kernel waits for one in another stream, or for the host. Loading a kernel may synchronise.
static void run_waits(bool for_host)
{
    cudaStream_t streams[2];
    cudaFuncAttributes loaded;
    int *counts = zeroed<int>(sizeof(int)), *flag = zeroed<int>(sizeof(int));
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (for_host) {
        check(cudaMallocHost(&flag, sizeof *flag));
        *flag = 0;
    }
    check(cudaFuncGetAttributes(&loaded, known_raise));
    for (int i = 0; i < ANSWER_REPEATS; i++) {
        check(cudaDeviceSynchronize());
        known_await<<<1, 1, 0, streams[0]>>>(flag, counts);
        if (for_host)
            *static_cast<volatile int *>(flag) = 1;
        else
            known_raise<<<1, 1, 0, streams[1]>>>(flag);
    }
    require_counts(counts, 1, ANSWER_REPEATS);
}

static void keep_forking(std::atomic<bool> *done)
{
    while (!*done) {
        if (fork() == 0)
            _exit(0);
        wait(nullptr);
    }
}

static void run_harm(const char *which)
{
    if (strcmp(which, "kernel") == 0 || strcmp(which, "host") == 0)
        return run_waits(*which == 'h');
    int *counts = zeroed<int>(THREADS * sizeof(int));
    if (strcmp(which, "mapped") == 0) {
        check(cudaMallocHost(&counts, THREADS * sizeof(int)));
        memset(counts, 0, THREADS * sizeof(int));
    }
    std::atomic<bool> done(strcmp(which, "fork") != 0);
    std::thread forker(keep_forking, &done);
    for (int i = 0; i < ANSWER_REPEATS; i++)
        known_increment<<<1, THREADS>>>(counts);
    done = true;
    forker.join();
    require_counts(counts, THREADS, ANSWER_REPEATS);
    if (strcmp(which, "leave") == 0) { // The driver's own threads go with its context.
        check(cudaDeviceReset());
        pthread_exit(nullptr);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "answers") == 0) {
        run_answers(argv[2]);
    } else if (argc >= 3 && strcmp(argv[1], "cost") == 0) {
        run_cost(atol(argv[2]), argc > 3 ? atof(argv[3]) : 0,
                 std::make_integer_sequence<int, 20>());
    } else if (argc >= 2 && strcmp(argv[1], "features") == 0) {
        run_features();
        if (argc > 2)
            _exit(0);
    } else if (argc == 3 && strcmp(argv[1], "harm") == 0) {
        run_harm(argv[2]);
    } else {
        fprintf(stderr,
                "usage: known answers FILE | cost LAUNCHES [GIB] | features [_exit] | harm CASE\n");
        return 2;
    }
    return 0;
}
