/* The one table of NVIDIA's metric names. */
#include <string.h>

#include "model/metrics/counters.h"
#include "model/metrics/readings.h"
#include "support/memory.h"

#define NAME(text) text, sizeof(text) - 1
#define THREAD_OP(op, OPCODE, quantity)                                                            \
    {NAME("smsp__sass_thread_inst_executed_op_" op "_pred_on"), quantity, 1},                      \
        {NAME("sm__sass_thread_inst_executed_op_" op "_pred_on"), quantity, 1},                    \
    {                                                                                              \
        NAME("sass__thread_inst_executed_true_per_opcode[" OPCODE "]"), quantity, 1                \
    }
#define BUSY(text, unit)                                                                           \
    {                                                                                              \
        NAME(text ".avg.pct_of_peak_sustained_elapsed"), KM_Q_BUSY + (unit), 0.01                  \
    }
#define DIMENSIONS(text, quantity)                                                                 \
    {NAME("launch__" text "_dim_x"), quantity, 1},                                                 \
        {NAME("launch__" text "_dim_y"), (quantity) + 1, 1},                                       \
        {NAME("launch__" text "_dim_z"), (quantity) + 2, 1},                                       \
    {                                                                                              \
        NAME("launch__" text "_size"), (quantity) + 3, 1                                           \
    }

/* A name stands for itself, or for a counter with any of the suffixes below. Best source first. */
static const struct source {
    const char *name;
    size_t length;
    int quantity;
    double scale;
} sources[] = {
    {NAME("gpu__time_duration.sum"), KM_Q_NANOSECONDS, 1},
    {NAME("gpu__time_duration.avg"), KM_Q_NANOSECONDS, 1},
    {NAME("gpu__time_duration"), KM_Q_NANOSECONDS, 1},
    {NAME("sm__cycles_elapsed.avg"), KM_Q_SM_CYCLES, 1},
    {NAME("smsp__cycles_elapsed.avg"), KM_Q_SM_CYCLES, 1},
    {NAME("smsp__cycles_elapsed.avg.per_second"), KM_Q_SM_HZ, 1},
    {NAME("sm__cycles_elapsed.avg.per_second"), KM_Q_SM_HZ, 1},
    {NAME("gpc__cycles_elapsed.avg.per_second"), KM_Q_SM_HZ, 1},
    {NAME("l1tex__cycles_elapsed.avg.per_second"), KM_Q_SM_HZ, 1},
    {NAME("gpc__frequency"), KM_Q_SM_HZ, 1},
    {NAME("dram__cycles_elapsed.avg.per_second"), KM_Q_DRAM_HZ, 1},
    {NAME("dram__frequency"), KM_Q_DRAM_HZ, 0.5},
    {NAME("lts__cycles_elapsed.avg.per_second"), KM_Q_L2_HZ, 1},
    {NAME("sm__warps_active.avg.pct_of_peak_sustained_active"), KM_Q_OCCUPANCY, 0.01},
    {NAME("sm__active_warps_avg_per_active_cycle_pct"), KM_Q_OCCUPANCY, 0.01},

    {NAME("dram__bytes_read"), KM_Q_DRAM_READ, 1},
    {NAME("dram__bytes_op_read"), KM_Q_DRAM_READ, 1},
    {NAME("dram__read_bytes"), KM_Q_DRAM_READ, 1},
    {NAME("dram__sectors_read"), KM_Q_DRAM_READ, 32},
    {NAME("dram__sectors_op_read"), KM_Q_DRAM_READ, 32},
    {NAME("dram__bytes_write"), KM_Q_DRAM_WRITE, 1},
    {NAME("dram__bytes_op_write"), KM_Q_DRAM_WRITE, 1},
    {NAME("dram__write_bytes"), KM_Q_DRAM_WRITE, 1},
    {NAME("dram__sectors_write"), KM_Q_DRAM_WRITE, 32},
    {NAME("dram__sectors_op_write"), KM_Q_DRAM_WRITE, 32},
    {NAME("dram__bytes"), KM_Q_DRAM, 1},
    {NAME("dram__sectors"), KM_Q_DRAM, 32},
    {NAME("lts__lts2xbar_cycles_active"), KM_Q_L2, 32},
    {NAME("lts__t_bytes"), KM_Q_L2_OTHER, 1},
    {NAME("lts__t_sectors"), KM_Q_L2_OTHER, 32},
    {NAME("l1tex__lsu_writeback_active_mem_lgds"), KM_Q_L1, 128},
    {NAME("l1tex__lsu_writeback_active_mem_lg"), KM_Q_L1, 128},
    {NAME("l1tex__t_bytes"), KM_Q_L1_OTHER, 1},

    THREAD_OP("dadd", "DADD", KM_Q_DADD),
    THREAD_OP("dmul", "DMUL", KM_Q_DMUL),
    THREAD_OP("dfma", "DFMA", KM_Q_DFMA),
    THREAD_OP("fadd", "FADD", KM_Q_FADD),
    THREAD_OP("fmul", "FMUL", KM_Q_FMUL),
    THREAD_OP("ffma", "FFMA", KM_Q_FFMA),
    THREAD_OP("hadd", "HADD2", KM_Q_HADD),
    THREAD_OP("hmul", "HMUL2", KM_Q_HMUL),
    THREAD_OP("hfma", "HFMA2", KM_Q_HFMA),
    THREAD_OP("fadd2", "FADD2", KM_Q_FADD2),
    THREAD_OP("fmul2", "FMUL2", KM_Q_FMUL2),
    THREAD_OP("ffma2", "FFMA2", KM_Q_FFMA2),
    {NAME("sass__thread_inst_executed_true_per_opcode_with_modifier_all[HADD2.F32]"),
     KM_Q_HALF_TO_FLOAT, 1},
    {NAME("sass__thread_inst_executed_true_per_opcode_with_modifier_all[HFMA2.MMA]"), KM_Q_HFMA_MMA,
     1},
    {NAME("sm__inst_executed_pipe_tensor_op_hmma_type_hfma2"), KM_Q_HFMA_MMA, KM_WARP_THREADS},
    /* Every kernel exits. With that opcode listed, one that is not listed never ran. */
    {NAME("sass__thread_inst_executed_true_per_opcode[EXIT]"), KM_Q_HAS_OPCODES, 1},
    {NAME("sass__inst_executed_per_opcode_with_modifier_all[EXIT]"), KM_Q_HAS_MODIFIERS, 1},
    {NAME("sm__inst_executed_pipe_tensor"), KM_Q_TENSOR_PIPE, 1},
    {NAME("smsp__inst_executed_pipe_tensor"), KM_Q_TENSOR_PIPE, 1},
    {NAME("sm__inst_executed_pipe_tc"), KM_Q_TC_PIPE, 1},

    BUSY("sm__throughput", KM_BUSY_SM),
    BUSY("gpu__compute_memory_throughput", KM_BUSY_MEMORY),
    BUSY("gpu__dram_throughput", KM_BUSY_DRAM),
    BUSY("dram__throughput", KM_BUSY_DRAM),
    BUSY("lts__throughput", KM_BUSY_L2),
    BUSY("l1tex__throughput", KM_BUSY_L1),
    BUSY("sm__pipe_tensor_cycles_active", KM_BUSY_TENSOR),
    BUSY("sm__pipe_tensor_cycles_active_v2", KM_BUSY_TENSOR),
    BUSY("sm__issue_active", KM_BUSY_ISSUE),
    {NAME("sm__sol_pct"), KM_Q_BUSY + KM_BUSY_SM, 0.01},
    {NAME("gpu__compute_memory_sol_pct"), KM_Q_BUSY + KM_BUSY_MEMORY, 0.01},
    {NAME("fbpa__sol_pct"), KM_Q_BUSY + KM_BUSY_DRAM, 0.01},
    {NAME("ltc__sol_pct"), KM_Q_BUSY + KM_BUSY_L2, 0.01},
    {NAME("tex__sol_pct"), KM_Q_BUSY + KM_BUSY_L1, 0.01},

    DIMENSIONS("grid", KM_Q_GRID),
    DIMENSIONS("block", KM_Q_BLOCK),
    DIMENSIONS("cluster", KM_Q_CLUSTER),
    {NAME("launch__registers_per_thread"), KM_Q_REGISTERS, 1},
    {NAME("launch__shared_mem_per_block_static"), KM_Q_STATIC_SHARED, 1},
    {NAME("launch__shared_mem_per_block_dynamic"), KM_Q_DYNAMIC_SHARED, 1},
    {NAME("launch__shared_mem_config_size"), KM_Q_SHARED_CONFIG, 1},
    {NAME("launch__barrier_count"), KM_Q_BARRIERS, 1},
    {NAME("launch__occupancy_limit_barriers"), KM_Q_BARRIER_LIMIT, 1},
    {NAME("launch__occupancy_limit_blocks"), KM_Q_BLOCK_LIMIT, 1},
    {NAME("device__attribute_display_name"), KM_Q_GPU_NAME, 1},
    {NAME("device__attribute_compute_capability_major"), KM_Q_GPU_MAJOR, 1},
    {NAME("device__attribute_compute_capability_minor"), KM_Q_GPU_MINOR, 1},
    {NAME("device__attribute_multiprocessor_count"), KM_Q_GPU_SMS, 1},
    {NAME("launch__sm_count"), KM_Q_GPU_SMS, 1},
    {NAME("device__attribute_clock_rate"), KM_Q_GPU_HZ, 1e3},
    {NAME("device__attribute_memory_clock_rate"), KM_Q_GPU_DRAM_HZ, 1e3},
    {NAME("device__attribute_global_memory_bus_width"), KM_Q_GPU_BUS_BITS, 1},
    {NAME("device__attribute_l2_cache_size"), KM_Q_GPU_L2_BYTES, 1},
    {NAME("device__attribute_total_memory"), KM_Q_GPU_MEMORY_BYTES, 1},
    {NAME("device__attribute_integrated"), KM_Q_GPU_INTEGRATED, 1},
};

static const char *const suffixes[KM_FORMS] = {
    [KM_FORM_VALUE] = "",
    [KM_FORM_SUM] = ".sum",
    [KM_FORM_PER_SECOND] = ".sum.per_second",
    [KM_FORM_PER_CYCLE] = ".sum.per_cycle_elapsed",
    [KM_FORM_PEAK_PER_CYCLE] = ".sum.peak_sustained",
    [KM_FORM_PERCENT_OF_PEAK] = ".sum.pct_of_peak_sustained_elapsed",
};

void km_metric_classify(struct km_metric_name *name)
{
    const size_t length = name->length;
    const size_t stem = strcspn(name->text, ".");
    int form = KM_FORMS - 1;
    while (form > KM_FORM_VALUE && strcmp(name->text + stem, suffixes[form]) != 0)
        form--;

    name->source = KM_UNKNOWN;
    name->modelled = km_is_tensor_metric(name->text);
    name->wanted = name->modelled;
    for (int row = 0; row < (int)KM_COUNT(sources); row++) {
        const struct source *source = &sources[row];
        const bool whole = source->length == length;
        name->wanted |= source->length > length && source->name[length] == '[' &&
                        memcmp(source->name, name->text, length) == 0;
        if ((whole || (form && source->length == stem)) &&
            memcmp(source->name, name->text, source->length) == 0) {
            name->source = row * KM_FORMS + (whole ? KM_FORM_VALUE : form);
            name->wanted = true;
            name->modelled = source->quantity > KM_Q_NANOSECONDS && source->quantity < KM_Q_GRID;
            return;
        }
    }
}

void km_read_sample(const struct km_sample *sample, struct km_readings *readings)
{
    int best[KM_QUANTITIES][KM_FORMS];
    readings->gpu_name = NULL;
    for (int quantity = 0; quantity < KM_QUANTITIES; quantity++)
        for (int form = 0; form < KM_FORMS; form++) {
            readings->value[quantity][form] = NAN;
            best[quantity][form] = KM_COUNT(sources);
        }

    for (size_t i = 0; i < sample->metric_count; i++) {
        const struct km_metric *metric = &sample->metrics[i];
        if (metric->name->source == KM_UNKNOWN)
            continue;
        const int row = metric->name->source / KM_FORMS;
        const int form = metric->name->source % KM_FORMS;
        const int quantity = sources[row].quantity;
        if (quantity == KM_Q_GPU_NAME)
            readings->gpu_name = metric->text;
        if (metric->value >= 0 && isfinite(metric->value) && row < best[quantity][form]) {
            best[quantity][form] = row;
            readings->value[quantity][form] =
                metric->value * (form == KM_FORM_PERCENT_OF_PEAK ? 0.01 : sources[row].scale);
        }
    }
    if (!isnan(sample->seconds))
        readings->value[KM_Q_NANOSECONDS][KM_FORM_VALUE] = sample->seconds * 1e9;
}
