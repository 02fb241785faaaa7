#include "views/occupancy/advice.h"

#include "analysis/predict/kernel.h"
#include "analysis/recompile.h"
#include "model/occupancy/advice.h"
#include "model/unknown.h"
#include "support/text.h"
#include "views/describe.h"

/* "5 blocks (62.5%)" */
static const char *outcome(struct document *document, const struct km_limits *sm,
                           const struct km_block *block)
{
    const struct km_occupancy occupancy = km_occupancy_of(sm, block);
    if (!occupancy.blocks_per_sm)
        return "0 blocks, which cannot launch";
    return document_text(document, "%d block%s (%s)", occupancy.blocks_per_sm,
                         km_plural(occupancy.blocks_per_sm), KM_PERCENT(occupancy.theoretical));
}

/* For a kernel that was measured; else "". */
static const char *predicted_gain(struct document *document, const struct km_result *kernel,
                                  const struct km_block *block)
{
    const struct km_gain gain = km_launch_gain(kernel, block);
    if (!km_known(gain.saved))
        return "";
    return document_text(document, ", predicted to change the time by %+.0f%% (%+.0f%% to %+.0f%%)",
                         round(-100 * gain.saved) + 0.0, round(-100 * gain.high) + 0.0,
                         round(-100 * gain.low) + 0.0);
}

/* How to ask the compiler for that many registers. */
static const char *how_to_cap(struct document *document, const struct km_result *kernel,
                              const struct km_block *lean)
{
    const struct km_code *code = kernel->facts->code;
    if (code && code->fixed_block) /* which rules out a launch bound */
        return document_text(document, code->triton ? "maxnreg=%d" : "__maxnreg__(%d)",
                             lean->registers);
    return document_text(document, "__launch_bounds__(%d, %d)", lean->threads,
                         km_blocks_per_sm(&kernel->gpu->limits, lean));
}

static void say_gain(struct document *document, const struct km_result *kernel,
                     const struct km_advice *advice)
{
    struct km_block lean = advice->block;
    const char *change = NULL;
    if (advice->registers_for_more != KM_UNKNOWN) {
        lean.registers = advice->registers_for_more;
        change = document_text(document, "%d registers (%d fewer)", lean.registers,
                               advice->block.registers - lean.registers);
    }
    if (advice->shared_for_more != KM_UNKNOWN) {
        lean.shared_bytes = advice->shared_for_more;
        change = document_join(document, change, " and ",
                               document_text(document, "%d bytes of shared memory (%d fewer)",
                                             lean.shared_bytes,
                                             advice->block.shared_bytes - lean.shared_bytes));
    }
    if (!change)
        return;
    const char *gain = document_join(document, outcome(document, &kernel->gpu->limits, &lean), "",
                                     predicted_gain(document, kernel, &lean));
    if (advice->registers_for_more == KM_UNKNOWN)
        document_record(document, LIST_ADVICE, "less_shared_memory", kernel, "%s would give %s",
                        change, gain);
    else
        document_record(document, LIST_ADVICE,
                        km_result_ptx(kernel) ? "fewer_registers_from_ptx" : "fewer_registers",
                        kernel,
                        "%s would give %s; ask for them with %s, and check that the compiler does "
                        "not spill to get there",
                        change, gain, how_to_cap(document, kernel, &lean));
}

static void say_spills(struct document *document, const struct km_result *kernel)
{
    const struct km_code *code = kernel->facts->code;
    const char *evidence =
        code->spill_bytes > 0
            ? document_text(document, "it spills %d bytes", code->spill_bytes)
            : document_text(
                  document,
                  "with a stack of %d bytes at the most registers, it almost surely spills",
                  code->stack_bytes);
    document_record(document, LIST_ADVICE, "spills", kernel,
                    "%s, so a lower cap on registers would only spill more; keep fewer values "
                    "live, as with smaller tiles or less unrolling",
                    evidence);
}

static void say_loss(struct document *document, const struct km_result *kernel,
                     const struct km_limits *sm, const struct km_advice *advice)
{
    struct km_block more = advice->block;
    more.registers = advice->most_registers + 1;
    if (more.registers <= KM_MAX_THREAD_REGISTERS)
        document_record(document, LIST_ADVICE, "spare_registers", kernel,
                        "%d register%s to spare: %d would drop to %s",
                        advice->most_registers - advice->block.registers,
                        km_plural(advice->most_registers - advice->block.registers), more.registers,
                        outcome(document, sm, &more));
    more = advice->block;
    more.shared_bytes = advice->most_shared + 1;
    document_record(document, LIST_ADVICE, "spare_shared_memory", kernel,
                    "%d bytes of shared memory to spare%s: %d would drop to %s",
                    advice->most_shared - advice->block.shared_bytes,
                    advice->block.shared_bytes <= KM_SHARED_WITHOUT_OPT_IN &&
                            advice->most_shared > KM_SHARED_WITHOUT_OPT_IN
                        ? " (past 48 KiB you must opt in)"
                        : "",
                    more.shared_bytes, outcome(document, sm, &more));
}

static void say_best_sizes(struct document *document, const struct km_result *kernel,
                           const struct km_limits *sm, const struct km_advice *advice, double now)
{
    const char *sizes = NULL;
    struct km_block trial = advice->block;
    for (trial.threads = KM_WARP_THREADS; trial.threads < advice->best_threads;
         trial.threads += KM_WARP_THREADS)
        if (km_occupancy_of(sm, &trial).theoretical == advice->best_occupancy)
            sizes = document_text(document, "%s%s%d", sizes ? sizes : "", sizes ? ", " : "",
                                  trial.threads);
    trial.threads = advice->best_threads;
    document_record(document, LIST_ADVICE, "best_blocks", kernel,
                    "blocks of %s%s%d threads %s %s%s", sizes ? sizes : "", sizes ? " or " : "",
                    advice->best_threads,
                    advice->best_occupancy > now ? "would give" : "are best, at",
                    KM_PERCENT(advice->best_occupancy),
                    advice->best_occupancy > now ? predicted_gain(document, kernel, &trial) : "");
}

static void say_wanted(struct document *document, const struct km_result *kernel,
                       const struct km_limits *sm, const struct km_block *block, int blocks)
{
    const int registers = km_most_registers(sm, block, blocks);
    const int dynamic =
        km_most_shared_bytes(sm, block, blocks) - kernel->facts->launch.static_shared;
    struct km_block bare = *block;
    bare.registers = bare.shared_bytes = 0;
    if (km_blocks_per_sm(sm, &bare) < blocks || registers < 0)
        document_record(
            document, LIST_ADVICE, "wanted_blocks", kernel,
            "%d blocks of %d threads never fit an SM, which lacks the %s", blocks, block->threads,
            describe_limiters(
                document, registers < 0 ? 1U << KM_REGISTERS : km_occupancy_of(sm, &bare).limiters,
                true));
    else if (dynamic < 0)
        document_record(document, LIST_ADVICE, "wanted_blocks", kernel,
                        "for %d blocks per SM, the static shared memory is %d bytes too large",
                        blocks, -dynamic);
    else
        document_record(
            document, LIST_ADVICE, "wanted_blocks", kernel,
            "for %d block%s per SM: at most %d registers and %d bytes of dynamic shared memory%s",
            blocks, km_plural(blocks), registers, dynamic,
            dynamic + kernel->facts->launch.static_shared > KM_SHARED_WITHOUT_OPT_IN
                ? ", which needs the opt-in (cudaFuncAttributeMaxDynamicSharedMemorySize)"
                : "");
}

static void say_clusters(struct document *document, const struct km_result *kernel,
                         const struct km_device *device)
{
    const double blocks = km_volume(kernel->facts->launch.cluster);
    if (kernel->clusters == KM_UNKNOWN)
        document_record(
            document, LIST_ADVICE, "clusters", kernel,
            "how many clusters of %.0f fit at once is unknown: no SM layout is published "
            "for this device",
            blocks);
    else
        document_record(document, LIST_ADVICE, "clusters", kernel,
                        "the GPU holds %d cluster%s of %.0f at once%s", kernel->clusters,
                        km_plural(kernel->clusters), blocks,
                        device->cluster_groups.count && blocks > 2
                            ? ", with the typical SM layout; single cards differ"
                            : "");
    if (blocks > KM_PORTABLE_CLUSTER)
        document_record(document, LIST_ADVICE, "large_cluster", kernel,
                        "clusters above %d need cudaFuncAttributeNonPortableClusterSizeAllowed",
                        KM_PORTABLE_CLUSTER);
}

static void say_grid(struct document *document, const struct km_result *kernel,
                     const struct km_device *device)
{
    const struct km_waves waves = km_waves_of(kernel, device);
    const double grid = km_volume(kernel->facts->launch.grid);
    if (!device->sm_count)
        document_record(document, LIST_ADVICE, "waves_unknown", kernel,
                        "the waves are unknown, because they depend on the GPU's number of SMs");
    if (!km_known(waves.waves))
        return;
    const char *tail = "";
    if (waves.tail_blocks > 0 && waves.waves > 1)
        tail = document_text(document, "; the last has %.0f block%s", waves.tail_blocks,
                             km_plural(waves.tail_blocks));
    if (waves.idle_sms > 0)
        tail = document_text(document, "%s, which leaves %.0f of %d SMs idle", tail, waves.idle_sms,
                             device->sm_count);
    document_record(document, LIST_ADVICE, "waves", kernel, "%.0f block%s: %s waves of %.0f%s",
                    grid, km_plural(grid), km_show(waves.waves, KM_UNIT_NUMBER).text,
                    waves.resident_blocks, tail);
    const double achieved = km_kernel_achieved(kernel);
    document_record(document, LIST_ADVICE, "expected_occupancy", kernel,
                    "expect about %s occupancy%s%s; a cooperative grid may have %.0f blocks",
                    KM_PERCENT(kernel->expected_occupancy),
                    !km_known(achieved) ? "" : ", and it achieved ",
                    !km_known(achieved) ? "" : KM_PERCENT(achieved), waves.resident_blocks);
}

void say_launch(struct document *document, const char *subject, const struct km_result *kernel,
                int wanted, bool recompiles)
{
    const struct km_device *device = kernel->gpu;
    const struct km_limits *sm = &device->limits;
    const struct km_occupancy *occupancy = &kernel->occupancy;
    struct km_advice advice;
    if (!km_advise(kernel, sm, &advice))
        return;
    document_say(document, BLOCK_LINE,
                 "%s: %s%s occupancy, %d block%s and %d of %d warps per SM, limited by %s", subject,
                 kernel->theoretical.side == KM_AT_MOST ? "at most " : "",
                 KM_PERCENT(occupancy->theoretical), occupancy->blocks_per_sm,
                 km_plural(occupancy->blocks_per_sm), occupancy->warps_per_sm, sm->warps,
                 describe_limiters(document, occupancy->limiters, true));
    const char *code = describe_code(document, kernel->facts->code);
    if (kernel->facts->mangled || kernel->facts->launches || kernel->facts->block_assumed)
        document_say(
            document, BLOCK_DETAIL, "with %s threads, %d registers and %s of shared memory%s%s",
            describe_dimensions(document, kernel->facts->launch.block), advice.block.registers,
            km_show(advice.block.shared_bytes, KM_UNIT_CAPACITY).text,
            code ? ", compiled for " : "", code ? code : "");
    if (kernel->facts->code && kernel->facts->code->provisional)
        return; /* its resources are yet to grow */
    struct km_block roomy = advice.block;
    roomy.has_carveout = false;
    if (km_blocks_per_sm(sm, &roomy) > occupancy->blocks_per_sm)
        document_record(document, LIST_ADVICE, "carveout", kernel,
                        "the SM is set to %s of shared memory; the largest carveout would give %s",
                        km_show(occupancy->shared_bytes_per_sm, KM_UNIT_CAPACITY).text,
                        outcome(document, sm, &roomy));
    const bool fixed_block = kernel->facts->code && kernel->facts->code->fixed_block;
    if (kernel->facts->code && km_kernel_spills(kernel->facts))
        say_spills(document, kernel);
    if (!recompiles || advice.registers_for_more == KM_UNKNOWN)
        say_gain(document, kernel, &advice);
    say_loss(document, kernel, sm, &advice);
    if (!fixed_block)
        say_best_sizes(document, kernel, sm, &advice, occupancy->theoretical);
    if (wanted)
        say_wanted(document, kernel, sm, &advice.block, wanted);
    if (km_volume(kernel->facts->launch.cluster) > 1)
        say_clusters(document, kernel, device);
    if (kernel->facts->launch.grid[0])
        say_grid(document, kernel, device);
}

void say_arithmetic(struct document *d, const struct km_result *kernel)
{
    static const struct column columns[] = {{"Limit", NULL, KM_UNIT_TEXT},
                                            {"Blocks", NULL, KM_UNIT_COUNT},
                                            {"Arithmetic", NULL, KM_UNIT_TEXT, COLUMN_PROSE}};
    const struct km_limits *sm = &kernel->gpu->limits;
    struct km_block block;
    if (!kernel->occupancy.warps_per_block || !km_launch_block(&kernel->facts->launch, sm, &block))
        return;
    const struct km_occupancy o = km_occupancy_of(sm, &block);
    const int per_partition =
        o.registers_per_warp ? sm->registers / sm->sub_partitions / o.registers_per_warp : 0;
    const char *lines[KM_RESOURCES] = {
        [KM_WARPS] = document_text(d, "%d threads are %d warps, and an SM holds %d", block.threads,
                                   o.warps_per_block, sm->warps),
        [KM_BLOCKS] = document_text(d, "an SM holds at most %d blocks", sm->blocks),
        [KM_REGISTERS] =
            document_text(d,
                          "a warp takes %d x 32, rounded up to %d; each of %d sub-partitions has "
                          "%d, enough for %d warps; that makes %d x %d warps, and a block has %d",
                          block.registers, o.registers_per_warp, sm->sub_partitions,
                          sm->registers / sm->sub_partitions, per_partition, sm->sub_partitions,
                          per_partition, o.warps_per_block),
        [KM_SHARED_MEMORY] =
            document_text(d,
                          "a block takes %d bytes + %d reserved, rounded up to %d in units of %d; "
                          "the SM is set to %d",
                          block.shared_bytes, sm->shared_reserved_bytes, o.shared_bytes_per_block,
                          sm->shared_unit_bytes, o.shared_bytes_per_sm),
        [KM_BARRIERS] = sm->barriers ? document_text(d, "a block uses %d of the SM's %d",
                                                     block.barriers, sm->barriers)
                                     : "they set no limit on this architecture",
        [KM_TENSOR_MEMORY] = document_text(d,
                                           "a block takes %d of the SM's %d columns, rounded up to "
                                           "a power of two, and %d of its %d virtual resources",
                                           block.tmem_columns, sm->tmem_columns,
                                           block.virtual_resources, sm->virtual_resources),
    };
    struct table *table = document_table(d, NULL, columns, KM_COUNT(columns));
    for (enum km_resource resource = 0; resource < KM_RESOURCES; resource++)
        if (resource != KM_TENSOR_MEMORY || o.limit[resource] != KM_NO_LIMIT)
            table_add(table, (struct cell[KM_COUNT(columns)]){
                                 marked(text_cell(describe_limiters(d, 1U << resource, true)),
                                        o.limiters & 1U << resource ? MARK_BAD : MARK_NONE),
                                 o.limit[resource] == KM_NO_LIMIT ? text_cell("any")
                                                                  : count_cell(o.limit[resource]),
                                 text_cell(lines[resource])});
}
