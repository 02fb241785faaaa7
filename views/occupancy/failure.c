#include "views/occupancy/failure.h"

#include "model/device.h"
#include "support/text.h"

struct failure {
    const char *error; /* as cudaGetErrorString() gives it */
    const char *cause, *cure;
};

static const char bad_configuration[] = "invalid configuration argument";
static const char bad_cluster[] =
    "a kernel launch error has occurred due to cluster misconfiguration";

/* `code` has the suffix of the code that the file does hold. */
static const char *cure_for_no_code(struct document *d, const struct km_result *kernel)
{
    const struct km_code *code = kernel->facts->code;
    const int capability = kernel->gpu->compute_capability;
    const char *suffix = code->suffix && capability >= 90 ? "a" : "";
    if (code->triton)
        return "run the program on that GPU, for which Triton compiles its own code";
    return document_text(d, "compile with -gencode arch=compute_%d%s,code=sm_%d%s%s", capability,
                         suffix, capability, suffix,
                         code->suffix
                             ? ", unless it uses instructions that this GPU lacks, such as "
                               "wgmma or tcgen05"
                             : "");
}

static struct failure refused(struct document *d, const struct km_result *kernel,
                              const struct km_device *device, enum km_refusal refusal)
{
    const struct km_launch *launch = &kernel->facts->launch;
    const int bound = km_kernel_bound(kernel->facts);
    const double cluster = km_volume(launch->cluster);
    switch (refusal) {
    case KM_NO_CODE:
        return (struct failure){"no kernel image is available for execution on the device",
                                "the file has neither a cubin nor PTX that this GPU can load",
                                cure_for_no_code(d, kernel)};
    case KM_NOT_COMPILED:
        return (struct failure){
            NULL, document_text(d, "the compiler refused it: %s", kernel->facts->code->refusal),
            "mend that error, and build it again"};
    case KM_OVER_LAUNCH_BOUND:
        return (struct failure){
            "invalid argument",
            document_text(d, "the block has %.0f threads, and the kernel's launch bound is %d",
                          km_volume(launch->block), bound),
            document_text(d, "use at most %d threads, or raise its __launch_bounds__", bound)};
    case KM_BLOCK_TOO_DEEP:
        return (struct failure){bad_configuration,
                                document_text(d, "the block is %d deep in z, and the limit is %d",
                                              launch->block[2], KM_MAX_BLOCK_Z),
                                "put the long dimension in x or y"};
    case KM_GRID_TOO_WIDE:
        return (struct failure){
            bad_configuration,
            document_text(d, "a grid may have at most %d blocks in y and in z", KM_MAX_GRID_YZ),
            "put the long dimension in x"};
    case KM_NO_CLUSTERS:
        return (struct failure){bad_cluster, "clusters need compute capability 9.0 or later",
                                "launch without a cluster"};
    case KM_CLUSTER_TOO_LARGE:
        return (struct failure){bad_cluster,
                                document_text(d, "the cluster has %.0f blocks, and the limit is %d",
                                              cluster, device->limits.cluster_blocks),
                                document_text(d, "use at most %d", device->limits.cluster_blocks)};
    default:
        return (struct failure){
            bad_cluster, "the grid is not a whole number of clusters",
            "round each dimension of the grid up to a multiple of the cluster's"};
    }
}

/* The largest block that the registers and any launch bound allow. */
static int most_threads(const struct km_result *kernel, struct km_block block)
{
    const int bound = km_kernel_bound(kernel->facts);
    block.threads = bound && bound < KM_MAX_BLOCK_THREADS ? bound : KM_MAX_BLOCK_THREADS;
    while (block.threads > KM_WARP_THREADS &&
           !km_occupancy_of(&kernel->gpu->limits, &block).limit[KM_REGISTERS])
        block.threads = (block.threads - 1) / KM_WARP_THREADS * KM_WARP_THREADS;
    return block.threads;
}

static bool is_triton(const struct km_result *kernel)
{
    return kernel->facts->code && kernel->facts->code->triton;
}

static struct failure lacking_registers(struct document *d, const struct km_result *kernel,
                                        const struct km_block *block)
{
    const struct km_limits *sm = &kernel->gpu->limits;
    const struct km_occupancy occupancy = km_occupancy_of(sm, block);
    const int threads = most_threads(kernel, *block);
    const int taken = occupancy.registers_per_warp / KM_WARP_THREADS;
    const char *each = taken == block->registers
                           ? document_text(d, "a thread has %d registers", taken)
                           : document_text(d, "%d registers take %d", block->registers, taken);
    const char *cure = document_text(d, "use at most %d threads", threads);
    if (!km_kernel_spills(kernel->facts) && !is_triton(kernel))
        cure = document_text(d,
                             "%s, or at most %d registers with __launch_bounds__(%d), which may "
                             "make the compiler spill",
                             cure, km_most_registers(sm, block, 1), block->threads);
    return (struct failure){"too many resources requested for launch",
                            document_text(d, "%s, so %d warps fit and the block has %d", each,
                                          threads / KM_WARP_THREADS, occupancy.warps_per_block),
                            cure};
}

static struct failure lacking_shared(struct document *d, const struct km_result *kernel,
                                     const struct km_block *block)
{
    const int most = kernel->gpu->limits.shared_bytes_per_block;
    const int fixed = kernel->facts->launch.static_shared;
    const int excess = block->shared_bytes - most;
    const char *cure = fixed > 0 && fixed < most && kernel->facts->launch.dynamic_shared > 0
                           ? document_text(d, "use at most %d dynamic bytes, beside %d static",
                                           most - fixed, fixed)
                           : document_text(d, "use at most %d bytes (%s)", most,
                                           km_show(most, KM_UNIT_CAPACITY).text);
    if (is_triton(kernel))
        cure = document_text(d, "%s, with fewer stages or smaller tiles", cure);
    else if (most > KM_SHARED_WITHOUT_OPT_IN)
        cure = document_text(d, "%s, with the opt-in", cure);
    return (struct failure){
        is_triton(kernel) ? "out of resource: shared memory" : "invalid argument",
        document_text(d, "%d bytes of shared memory are %d byte%s more than a block can have",
                      block->shared_bytes, excess, km_plural(excess)),
        cure};
}

static struct failure lacking_tmem(struct document *d, const struct km_result *kernel,
                                   const struct km_block *block)
{
    const int most = kernel->gpu->limits.tmem_columns;
    if (!most)
        return (struct failure){
            NULL, "it uses tensor memory, which this GPU lacks",
            "use a GPU of compute capability 10.x or 11.0, or a kernel that does without it"};
    return (struct failure){
        is_triton(kernel) ? "out of resource: tensor memory" : NULL,
        document_text(d, "it needs %d columns of tensor memory, of %d", block->tmem_columns, most),
        document_text(d, "use at most %d columns, as with smaller tiles", most)};
}

static struct failure lacking(struct document *d, const struct km_result *kernel,
                              const struct km_block *block, enum km_resource resource)
{
    switch (resource) {
    case KM_WARPS:
        return (struct failure){
            bad_configuration,
            document_text(d, "the block has %d threads, %d over the limit of %d", block->threads,
                          block->threads - KM_MAX_BLOCK_THREADS, KM_MAX_BLOCK_THREADS),
            document_text(d, "use at most %d threads", most_threads(kernel, *block))};
    case KM_REGISTERS:
        return lacking_registers(d, kernel, block);
    case KM_SHARED_MEMORY:
        return lacking_shared(d, kernel, block);
    case KM_TENSOR_MEMORY:
        return lacking_tmem(d, kernel, block);
    default:
        return (struct failure){"too many resources requested for launch",
                                document_text(d, "the block uses %d barriers", block->barriers),
                                document_text(d, "use at most %d", kernel->gpu->limits.barriers)};
    }
}

static void say(struct document *document, const char *subject, const struct km_result *kernel,
                const char *code, struct failure failure)
{
    document_record(document, LIST_REFUSALS, code, kernel, "%s: cannot launch%s: %s", subject,
                    failure.error ? document_text(document, " (\"%s\")", failure.error) : "",
                    failure.cause);
    document_record(document, LIST_ADVICE, "to_launch", kernel, "%s", failure.cure);
}

void say_failure(struct document *document, const char *subject, const struct km_result *kernel)
{
    static const char *const codes[] = {NULL,
                                        "no_code",
                                        "not_compiled",
                                        "over_launch_bound",
                                        "block_too_deep",
                                        "grid_too_wide",
                                        "no_clusters",
                                        "cluster_too_large",
                                        "grid_splits_cluster"};
    const struct km_device *device = kernel->gpu;
    const enum km_refusal refusal = km_kernel_refusal(kernel->facts, &device->limits);
    struct km_block block;
    if (refusal != KM_ACCEPTED)
        say(document, subject, kernel, codes[refusal], refused(document, kernel, device, refusal));
    if (refusal == KM_NOT_COMPILED || !km_device_has_limits(device) ||
        !km_launch_block(&kernel->facts->launch, &device->limits, &block))
        return;
    const struct km_occupancy occupancy = km_occupancy_of(&device->limits, &block);
    for (enum km_resource resource = 0; resource < KM_RESOURCES; resource++)
        /* The cure for too many threads already allows for the registers. */
        if (!occupancy.limit[resource] && (resource != KM_REGISTERS || occupancy.limit[KM_WARPS]))
            say(document, subject, kernel, km_resource_name(resource),
                lacking(document, kernel, &block, resource));
}
