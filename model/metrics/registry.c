#include "model/metrics/registry.h"

#include <stdio.h>
#include <string.h>

#include "support/text.h"

const char *const km_form_suffixes[KM_FORMS] = {
    [KM_FORM_PLAIN] = "",
    [KM_FORM_SUM] = ".sum",
    [KM_FORM_PEAK] = ".sum.peak_sustained",
    [KM_FORM_PER_SECOND] = ".sum.per_second",
    [KM_FORM_PER_CYCLE] = ".sum.per_cycle_elapsed",
    [KM_FORM_SUM_SHARE] = ".sum.pct_of_peak_sustained_elapsed",
    [KM_FORM_SHARE] = ".avg.pct_of_peak_sustained_elapsed",
    [KM_FORM_ACTIVE_SHARE] = ".avg.pct_of_peak_sustained_active",
    [KM_FORM_MEAN] = ".avg",
    [KM_FORM_MOST] = ".max",
    [KM_FORM_HERTZ] = ".avg.per_second",
    [KM_FORM_PER_ACTIVE_CYCLE] = ".avg.per_cycle_active",
    [KM_FORM_RATIO] = ".ratio",
    [KM_FORM_PERCENT] = ".pct",
};

#define AS(form) (1U << KM_FORM_##form)
#define BOTH (AS(SUM) | AS(PEAK))

/* The forms that are read, by the row's unit. */
static unsigned forms_of(enum km_unit unit)
{
    const unsigned totals = BOTH | AS(PER_SECOND) | AS(PER_CYCLE) | AS(SUM_SHARE) | AS(SHARE);
    const unsigned forms[] = {
        [KM_UNIT_SECONDS] = AS(SUM) | AS(MEAN),
        [KM_UNIT_COUNT] = totals,
        [KM_UNIT_BYTES] = totals,
        [KM_UNIT_BANDWIDTH] = AS(PER_SECOND),
        [KM_UNIT_PERCENT] = AS(SHARE) | AS(ACTIVE_SHARE) | AS(PERCENT) | AS(RATIO),
        [KM_UNIT_NUMBER] = AS(PER_ACTIVE_CYCLE) | AS(RATIO),
        [KM_UNIT_HERTZ] = AS(MEAN) | AS(MOST) | AS(HERTZ),
    };
    return AS(PLAIN) | forms[unit];
}

/* clang-format off */
#define ROW(name, ...) {name, sizeof(name) - 1, __VA_ARGS__}
#define TIME KM_UNIT_SECONDS, 1
#define CLOCK KM_UNIT_HERTZ, 1
#define COUNT KM_UNIT_COUNT, 1
#define BYTES KM_UNIT_BYTES, 1
#define SECTORS KM_UNIT_BYTES, 32
#define RATE KM_UNIT_BANDWIDTH, 1
#define PERCENT KM_UNIT_PERCENT, 0.01
#define NUMBER KM_UNIT_NUMBER, 1
#define CORE KM_GROUP_CORE
#define DETAIL KM_GROUP_DETAIL
#define ANY 9999
#define WITH_DRAM {{60, 86}, {89, 103}, {120, 120}, {122, ANY}}
#define WITHOUT_DRAM {{87, 87}, {110, 110}, {121, 121}}

#define OPCODES "sass__inst_executed_per_opcode"
#define THREAD_OPCODES "sass__thread_inst_executed_true_per_opcode"
#define MODIFIED "_with_modifier_all"
#define OPERATION(op) "__sass_thread_inst_executed_op_" op "_pred_on"
#define THREAD_OP(op, OPCODE, quantity, ...) \
    ROW("smsp" OPERATION(op), quantity, COUNT, KM_GROUP_SASS, AS(SUM), {__VA_ARGS__}), \
    ROW("sm" OPERATION(op), quantity, COUNT), \
    ROW(THREAD_OPCODES "[" OPCODE "]", quantity, COUNT)
#define THREAD_PEAK(op, quantity) ROW("sm" OPERATION(op), quantity, COUNT, KM_GROUP_SASS, AS(PEAK))
#define TENSOR_OPS "sm__ops_path_tensor"
#define TENSOR(path, ...) \
    ROW(TENSOR_OPS "_" path, KM_Q_TENSOR_OPS, COUNT, KM_GROUP_TENSOR, BOTH, {__VA_ARGS__})
#define DENSE(path, ...) TENSOR(path "_sparsity_off", __VA_ARGS__)
#define BUSY(name, unit, ...) ROW(name, KM_Q_BUSY + KM_BUSY_##unit, PERCENT, DETAIL, AS(SHARE), {__VA_ARGS__})
#define ALSO_BUSY(name, unit) ROW(name, KM_Q_BUSY + KM_BUSY_##unit, PERCENT)
#define FACT(name, quantity) ROW("launch__" name, quantity, NUMBER)
#define ASKED(name, quantity, ...) \
    ROW("launch__" name, quantity, NUMBER, KM_GROUP_LAUNCH, AS(PLAIN), {__VA_ARGS__})
#define AXES(row, name, quantity, ...) \
    row(name "_dim_x", quantity, __VA_ARGS__), row(name "_dim_y", (quantity) + 1, __VA_ARGS__), \
    row(name "_dim_z", (quantity) + 2, __VA_ARGS__), FACT(name "_size", (quantity) + 3)
#define AXIS(name, quantity, ...) FACT(name, quantity)
#define GPU(name, quantity, scale) ROW("device__attribute_" name, quantity, KM_UNIT_NUMBER, scale)
#define L1_SECTORS(path, quantity) ROW("l1tex__t_sectors_pipe_" path, quantity, SECTORS, DETAIL, AS(SUM))
#define TMA(path, op, quantity) \
    ROW("l1tex__m_" path "_bytes_mem_global_op_tma_" op, quantity, BYTES, DETAIL, AS(SUM), {{90, ANY}}), \
    ROW("l1tex__m_" path "_sectors_mem_global_op_tma_" op, quantity, SECTORS)
#define STALL(number, reason) \
    ROW("smsp__average_warps_issue_stalled_" reason "_per_issue_active", KM_Q_STALL + (number), \
        NUMBER, DETAIL, AS(RATIO))

/*
 * A live run asks in this order. It decides the number of passes, which tests/cupti/test_schedule.c
 * holds, and a sample of one pass keeps only the first rows. On any one GPU the tensor rows count
 * disjoint work.
 */
const struct km_registry_row km_registry[] = {
    ROW("gpu__time_duration", KM_Q_NANOSECONDS, TIME, CORE, AS(SUM)),
    ROW("gpu__time_active", KM_Q_NANOSECONDS, TIME),
    ROW("sm__ctas_launched", KM_Q_BLOCKS_LAUNCHED, COUNT, CORE, AS(SUM)),
    ROW("dram__bytes_read", KM_Q_DRAM_READ, BYTES, CORE, AS(SUM), {{70, 70}, {75, 86}, {89, 103}}),
    ROW("dram__bytes_write", KM_Q_DRAM_WRITE, BYTES, CORE, AS(SUM), {{70, 70}, {75, 86}, {89, 103}}),
    ROW("dram__bytes_op_read", KM_Q_DRAM_READ, BYTES, CORE, AS(SUM), {{120, 120}}),
    ROW("dram__bytes_op_write", KM_Q_DRAM_WRITE, BYTES, CORE, AS(SUM), {{120, 120}}),
    ROW("dram__read_bytes", KM_Q_DRAM_READ, BYTES),
    ROW("dram__write_bytes", KM_Q_DRAM_WRITE, BYTES),
    ROW("dram__sectors_read", KM_Q_DRAM_READ, SECTORS),
    ROW("dram__sectors_write", KM_Q_DRAM_WRITE, SECTORS),
    ROW("dram__sectors_op_read", KM_Q_DRAM_READ, SECTORS),
    ROW("dram__sectors_op_write", KM_Q_DRAM_WRITE, SECTORS),
    ROW("dram__bytes", KM_Q_DRAM, BYTES, CORE, BOTH, WITH_DRAM),
    ROW("dram__sectors", KM_Q_DRAM, SECTORS),
    ROW("lts__d_sectors_fill_sysmem", KM_Q_SYSTEM_READ, SECTORS, CORE, AS(SUM), WITHOUT_DRAM),
    ROW("lts__t_sectors_aperture_sysmem_op_write", KM_Q_SYSTEM_WRITE, SECTORS, CORE, AS(SUM), WITHOUT_DRAM),
    ROW("dram__cycles_elapsed", KM_Q_DRAM_CLOCK, CLOCK, CORE, AS(HERTZ), WITH_DRAM),
    ROW("dram__frequency", KM_Q_DRAM_CLOCK, KM_UNIT_HERTZ, 0.5),
    ROW("smsp__cycles_elapsed", KM_Q_SM_CLOCK, CLOCK),
    ROW("sm__cycles_elapsed", KM_Q_SM_CLOCK, CLOCK, CORE, AS(HERTZ)),
    ROW("gpc__cycles_elapsed", KM_Q_SM_CLOCK, CLOCK),
    ROW("gpc__frequency", KM_Q_SM_CLOCK, CLOCK),
    ROW("sm__warps_active", KM_Q_OCCUPANCY, PERCENT, CORE, AS(ACTIVE_SHARE)),
    ROW("sm__active_warps_avg_per_active_cycle_pct", KM_Q_OCCUPANCY, PERCENT),
    ROW("lts__lts2xbar_cycles_active", KM_Q_L2, SECTORS, CORE, BOTH),
    ROW("lts__cycles_elapsed", KM_Q_L2_CLOCK, CLOCK, CORE, AS(HERTZ)),
    ROW("lts__t_sectors_srcunit_tex", KM_Q_L2_FOR_SMS, SECTORS, DETAIL, AS(SUM)),
    ROW("lts__t_bytes", KM_Q_L2_OTHER, BYTES),
    ROW("lts__t_sectors", KM_Q_L2_OTHER, SECTORS, DETAIL, BOTH),
    ROW("lts__t_sectors_op_read", KM_Q_L2_OTHER_READ, SECTORS),
    ROW("lts__t_sectors_op_write", KM_Q_L2_OTHER_WRITE, SECTORS),
    ROW("l1tex__lsu_writeback_active_mem_lgds", KM_Q_L1, KM_UNIT_BYTES, 128, CORE, BOTH, {{90, ANY}}),
    ROW("l1tex__lsu_writeback_active_mem_lg", KM_Q_L1, KM_UNIT_BYTES, 128, CORE, BOTH, {{75, 89}}),
    ROW("l1tex__cycles_elapsed", KM_Q_SM_CLOCK, CLOCK, CORE, AS(HERTZ)),
    ROW("l1tex__t_bytes", KM_Q_L1_OTHER, BYTES),

    THREAD_OP("dadd", "DADD", KM_Q_DADD, {0}),
    THREAD_OP("dmul", "DMUL", KM_Q_DMUL, {0}),
    THREAD_OP("dfma", "DFMA", KM_Q_DFMA, {0}),
    THREAD_OP("fadd", "FADD", KM_Q_FADD, {0}),
    THREAD_OP("fmul", "FMUL", KM_Q_FMUL, {0}),
    THREAD_OP("ffma", "FFMA", KM_Q_FFMA, {0}),
    THREAD_OP("hadd", "HADD2", KM_Q_HADD, {0}),
    THREAD_OP("hmul", "HMUL2", KM_Q_HMUL, {0}),
    THREAD_OP("hfma", "HFMA2", KM_Q_HFMA, {0}),
    THREAD_OP("fadd2", "FADD2", KM_Q_FADD2, {100, 103}),
    THREAD_OP("fmul2", "FMUL2", KM_Q_FMUL2, {100, 103}),
    THREAD_OP("ffma2", "FFMA2", KM_Q_FFMA2, {100, 103}),
    THREAD_PEAK("dfma", KM_Q_DFMA),
    THREAD_PEAK("ffma", KM_Q_FFMA),
    THREAD_PEAK("hfma", KM_Q_HFMA),
    ROW(THREAD_OPCODES MODIFIED "[HADD2.F32]", KM_Q_HALF_TO_FLOAT, COUNT),
    ROW(THREAD_OPCODES MODIFIED "[HFMA2.MMA]", KM_Q_HFMA_MMA, COUNT),
    ROW(KM_HFMA2_CONSTANTS, KM_Q_HFMA_CONSTANTS, COUNT),
    ROW(KM_HFMA2_WORK, KM_Q_HFMA_WORK, COUNT),
    /* Every kernel exits. With that opcode listed, one that is not listed never ran. */
    ROW(THREAD_OPCODES "[EXIT]", KM_Q_HAS_OPCODES, COUNT),
    ROW(OPCODES MODIFIED "[EXIT]", KM_Q_HAS_MODIFIERS, COUNT),
    ROW(THREAD_OPCODES, KM_Q_OPCODE_LIST, NUMBER),
    ROW(THREAD_OPCODES MODIFIED, KM_Q_OPCODE_LIST, NUMBER),
    ROW(OPCODES MODIFIED, KM_Q_OPCODE_LIST, NUMBER),
    ROW(OPCODES MODIFIED "[", KM_Q_TENSOR_OPCODES, COUNT),
    ROW(OPCODES "[", KM_Q_OPCODES, COUNT),

    ROW(TENSOR_OPS, KM_Q_TENSOR_OPS, COUNT),
    TENSOR("src_fp16_dst_fp16", {70, 75}),
    TENSOR("src_fp16_dst_fp32", {70, 72}),
    TENSOR("src_fp16_bf16_tf32_dst_fp32", {75, 75}),
    TENSOR("src_int8", {75, 75}),
    DENSE("src_bf16_dst_fp32", {80, 89}),
    DENSE("src_fp16_dst_fp16", {80, 89}),
    DENSE("src_fp16_dst_fp32", {80, 89}),
    DENSE("src_int8", {80, 89}),
    DENSE("src_tf32_dst_fp32", {80, 89}),
    DENSE("op_hgmma_src_bf16_dst_fp32", {90, 90}),
    DENSE("op_hgmma_src_fp16", {90, 90}),
    DENSE("op_hgmma_src_tf32_dst_fp32", {90, 90}),
    DENSE("op_hmma_src_bf16_dst_fp32", {90, ANY}),
    DENSE("op_hmma_src_fp16_dst_fp16", {90, ANY}),
    DENSE("op_hmma_src_fp16_dst_fp32", {90, ANY}),
    DENSE("op_hmma_src_tf32_dst_fp32", {90, ANY}),
    DENSE("op_igmma_src_int8", {90, 90}),
    DENSE("op_imma_src_int8", {90, ANY}),
    DENSE("src_fp8", {89, 90}),
    TENSOR("src_fp64", {80, ANY}),
    DENSE("op_utchmma_src_bf16_dst_fp32", {100, 110}),
    DENSE("op_utchmma_src_fp16_dst_fp16", {100, 110}),
    DENSE("op_utchmma_src_fp16_dst_fp32", {100, 110}),
    DENSE("op_utchmma_src_tf32_dst_fp32", {100, 110}),
    DENSE("op_utcimma_src_int8", {100, 100}, {110, 110}),
    DENSE("op_utcomma_src_fp4_dst_fp32", {100, 110}),
    DENSE("op_utcqmma_src_fp4_fp6_fp8_dst_fp16", {100, 100}, {110, 110}),
    DENSE("op_utcqmma_src_fp4_fp6_fp8_dst_fp32", {100, 100}, {110, 110}),
    DENSE("op_utcqmma_src_fp4_fp6_dst_fp16", {103, 103}),
    DENSE("op_utcqmma_src_fp4_fp6_dst_fp32", {103, 103}),
    DENSE("op_utcqmma_src_fp8_dst_fp16", {103, 103}),
    DENSE("op_utcqmma_src_fp8_dst_fp32", {103, 103}),
    DENSE("src_fp4_dst_fp32", {120, ANY}),
    DENSE("src_fp4_fp6_dst_fp16", {120, ANY}),
    DENSE("src_fp4_fp6_dst_fp32", {120, ANY}),
    DENSE("src_fp8_dst_fp16", {120, ANY}),
    DENSE("src_fp8_dst_fp32", {120, ANY}),
    ROW("sm__inst_executed_pipe_tensor", KM_Q_TENSOR_PIPE, COUNT, KM_GROUP_TENSOR, AS(SUM)),
    ROW("smsp__inst_executed_pipe_tensor", KM_Q_TENSOR_PIPE, COUNT),
    ROW("sm__inst_executed_pipe_tensor_op_hmma_type_hfma2", KM_Q_HFMA_MMA, KM_UNIT_COUNT, KM_WARP_THREADS,
        KM_GROUP_TENSOR, AS(SUM), {{80, 80}, {87, 87}, {90, 90}}),
    ROW("sm__inst_executed_pipe_tc", KM_Q_TC_PIPE, COUNT, KM_GROUP_TENSOR, AS(SUM), {{100, 110}}),

    BUSY("sm__throughput", SM, {0}),
    BUSY("gpu__compute_memory_throughput", MEMORY, {0}),
    BUSY("gpu__dram_throughput", DRAM, {0}),
    BUSY("lts__throughput", L2, {0}),
    BUSY("l1tex__throughput", L1, {0}),
    BUSY("sm__pipe_tensor_cycles_active", TENSOR, {0}),
    BUSY("sm__pipe_tc_cycles_active", TENSOR_FEED, {100, 110}),
    BUSY("sm__issue_active", ISSUE, {0}),
    BUSY("sm__pipe_fma_cycles_active", FMA, {0}),
    BUSY("sm__pipe_fmaheavy_cycles_active", FMA_HEAVY, {86, ANY}),
    BUSY("sm__pipe_alu_cycles_active", ALU, {0}),
    BUSY("sm__pipe_fp64_cycles_active", FP64, {0}),
    BUSY("sm__inst_executed_pipe_fp16", FP16, {70, 80}),
    BUSY("sm__inst_executed_pipe_xu", SPECIAL, {0}),
    BUSY("sm__inst_executed_pipe_lsu", LOAD_STORE, {0}),
    ALSO_BUSY("dram__throughput", DRAM),
    ALSO_BUSY("sm__pipe_tensor_cycles_active_v2", TENSOR),
    ALSO_BUSY("smsp__issue_active", ISSUE),
    ALSO_BUSY("smsp__pipe_fma_cycles_active", FMA),
    ALSO_BUSY("smsp__inst_executed_pipe_xu", SPECIAL),
    ALSO_BUSY("smsp__inst_executed_pipe_lsu", LOAD_STORE),
    ALSO_BUSY("sm__sol_pct", SM),
    ALSO_BUSY("gpu__compute_memory_sol_pct", MEMORY),
    ALSO_BUSY("fbpa__sol_pct", DRAM),
    ALSO_BUSY("ltc__sol_pct", L2),
    ALSO_BUSY("tex__sol_pct", L1),
    ROW("sm__cycles_active", KM_Q_SM_ACTIVE, CLOCK, DETAIL, AS(MEAN) | AS(MOST)),

    AXES(AXIS, "grid", KM_Q_GRID, {0}),
    AXES(AXIS, "block", KM_Q_BLOCK, {0}),
    AXES(ASKED, "cluster", KM_Q_CLUSTER, {90, ANY}),
    ASKED("registers_per_thread", KM_Q_REGISTERS, {0}),
    ASKED("shared_mem_per_block_static", KM_Q_STATIC_SHARED, {0}),
    ASKED("shared_mem_per_block_dynamic", KM_Q_DYNAMIC_SHARED, {0}),
    ASKED("shared_mem_config_size", KM_Q_SHARED_CONFIG, {0}),
    ASKED("occupancy_limit_blocks", KM_Q_LIMIT + KM_BLOCKS, {0}),
    ASKED("occupancy_limit_registers", KM_Q_LIMIT + KM_REGISTERS, {0}),
    ASKED("occupancy_limit_shared_mem", KM_Q_LIMIT + KM_SHARED_MEMORY, {0}),
    ASKED("occupancy_limit_warps", KM_Q_LIMIT + KM_WARPS, {0}),
    ASKED("cluster_max_active", KM_Q_DRIVER_CLUSTERS, {90, ANY}),
    FACT("occupancy_limit_barriers", KM_Q_LIMIT + KM_BARRIERS),
    FACT("occupancy_max_active_blocks", KM_Q_DRIVER_BLOCKS),
    FACT("shared_mem_per_block_driver", KM_Q_DRIVER_SHARED),
    FACT("shared_mem_per_block", KM_Q_BLOCK_SHARED),
    FACT("shared_mem_per_block_allocated", KM_Q_ALLOCATED_SHARED),
    FACT("barrier_count", KM_Q_BARRIERS),
    FACT("uses_green_context", KM_Q_GREEN_CONTEXT),
    FACT("sm_count", KM_Q_LAUNCH_SMS),
    ROW("sm__maximum_warps_per_active_cycle_pct", KM_Q_THEORETICAL_OCCUPANCY, PERCENT),
    ROW("sm__maximum_warps_avg_per_active_cycle", KM_Q_THEORETICAL_WARPS, NUMBER),
    GPU("display_name", KM_Q_GPU_NAME, 1),
    GPU("compute_capability_major", KM_Q_GPU_MAJOR, 1),
    GPU("compute_capability_minor", KM_Q_GPU_MINOR, 1),
    GPU("multiprocessor_count", KM_Q_GPU_SMS, 1),
    GPU("clock_rate", KM_Q_GPU_HZ, 1e3),
    GPU("memory_clock_rate", KM_Q_GPU_DRAM_HZ, 1e3),
    GPU("global_memory_bus_width", KM_Q_GPU_BUS_BITS, 1),
    GPU("l2_cache_size", KM_Q_GPU_L2_BYTES, 1),
    GPU("total_memory", KM_Q_GPU_MEMORY_BYTES, 1),
    GPU("integrated", KM_Q_GPU_INTEGRATED, 1),

    ROW("sm__inst_executed", KM_Q_IPC, NUMBER, DETAIL, AS(PER_ACTIVE_CYCLE)),
    L1_SECTORS("lsu_mem_global_op_ld", KM_Q_GLOBAL_LOADS),
    L1_SECTORS("lsu_mem_global_op_st", KM_Q_GLOBAL_STORES),
    L1_SECTORS("lsu_mem_global_op_atom", KM_Q_GLOBAL_ATOMICS),
    L1_SECTORS("lsu_mem_global_op_red", KM_Q_GLOBAL_REDUCTIONS),
    L1_SECTORS("lsu_mem_local_op_ld", KM_Q_LOCAL_LOADS),
    L1_SECTORS("lsu_mem_local_op_st", KM_Q_LOCAL_STORES),
    L1_SECTORS("tex_mem_texture", KM_Q_TEXTURE_LOADS),
    TMA("xbar2l1tex_read", "ld", KM_Q_TMA_LOADS),
    TMA("l1tex2xbar_write", "st", KM_Q_TMA_STORES),
    TMA("l1tex2xbar_write", "red", KM_Q_TMA_REDUCTIONS),
    ROW("l1tex__t_requests_pipe_lsu_mem_global_op_ld", KM_Q_LOAD_REQUESTS, COUNT, DETAIL, AS(SUM)),
    ROW("l1tex__t_requests_pipe_lsu_mem_global_op_st", KM_Q_STORE_REQUESTS, COUNT, DETAIL, AS(SUM)),
    ROW("l1tex__t_sector_hit_rate", KM_Q_L1_HITS, PERCENT, DETAIL, 1U << KM_FORM_PERCENT),
    ROW("lts__t_sector_hit_rate", KM_Q_L2_HITS, PERCENT, DETAIL, 1U << KM_FORM_PERCENT),
    ROW("l1tex__m_xbar2l1tex_read_bytes", KM_Q_L2_READ, BYTES, DETAIL, AS(SUM)),
    ROW("l1tex__m_l1tex2xbar_write_bytes", KM_Q_L2_WRITE, BYTES, DETAIL, AS(SUM)),
    ROW("smsp__sass_average_data_bytes_per_sector_mem_global", KM_Q_SECTORS_NEEDED,
        KM_UNIT_PERCENT, 1.0 / 32, DETAIL, AS(RATIO)),
    ROW("l1tex__data_pipe_lsu_wavefronts_mem_shared", KM_Q_WAVEFRONTS, COUNT, DETAIL, AS(SUM)),
    ROW("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld", KM_Q_LOAD_WAVEFRONTS, COUNT, DETAIL, AS(SUM)),
    ROW("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st", KM_Q_STORE_WAVEFRONTS, COUNT, DETAIL, AS(SUM)),
    ROW("smsp__inst_executed_op_shared_ld", KM_Q_SHARED_LOADS, COUNT, DETAIL, AS(SUM)),
    ROW("smsp__inst_executed_op_shared_st", KM_Q_SHARED_STORES, COUNT, DETAIL, AS(SUM)),
    ROW("sass__inst_executed_shared_loads", KM_Q_SHARED_LOADS, COUNT),
    ROW("sass__inst_executed_shared_stores", KM_Q_SHARED_STORES, COUNT),
    ROW("l1tex__data_bank_conflicts_pipe_lsu_mem_shared", KM_Q_CONFLICTS, COUNT, DETAIL, AS(SUM)),
    /* Names with no unit before "__" are Nsight Compute's own, from its source view. */
    ROW("memory_l2_theoretical_sectors_global", KM_Q_SECTORS, COUNT),
    ROW("memory_l2_sectors_global", KM_Q_SECTORS, COUNT),
    ROW("memory_l2_theoretical_sectors_global_ideal", KM_Q_IDEAL_SECTORS, COUNT),
    ROW("memory_l2_sectors_global_ideal", KM_Q_IDEAL_SECTORS, COUNT),
    ROW("memory_l1_wavefronts_shared", KM_Q_SOURCE_WAVEFRONTS, COUNT),
    ROW("memory_l1_wavefronts_shared_ideal", KM_Q_IDEAL_WAVEFRONTS, COUNT),
    ROW("lts__t_sectors_aperture_sysmem_lookup_miss", KM_Q_HOST_BYTES, SECTORS, DETAIL, AS(SUM)),
    ROW("lts__t_sectors_aperture_peer_lookup_miss", KM_Q_PEER_BYTES, SECTORS, DETAIL, AS(SUM)),
    ROW("pcie__read_bytes", KM_Q_PCIE_READ, RATE, DETAIL, AS(PER_SECOND)),
    ROW("pcie__write_bytes", KM_Q_PCIE_WRITE, RATE, DETAIL, AS(PER_SECOND)),
    ROW("nvlrx__bytes", KM_Q_NVLINK_READ, RATE, DETAIL, AS(PER_SECOND)),
    ROW("nvltx__bytes", KM_Q_NVLINK_WRITE, RATE, DETAIL, AS(PER_SECOND)),
    ROW("smsp__issue_active", KM_Q_ISSUING, NUMBER, DETAIL, AS(PER_ACTIVE_CYCLE)),
    ROW("smsp__warps_active", KM_Q_ACTIVE_WARPS, NUMBER, DETAIL, AS(PER_ACTIVE_CYCLE)),
    ROW("smsp__warps_eligible", KM_Q_ELIGIBLE_WARPS, NUMBER, DETAIL, AS(PER_ACTIVE_CYCLE)),
    ROW("smsp__average_warp_latency_per_inst_issued", KM_Q_CYCLES_PER_ISSUE, NUMBER, DETAIL, AS(RATIO)),
    ROW("smsp__inst_executed", KM_Q_INSTRUCTIONS, COUNT, DETAIL, AS(SUM)),
    ROW("sm__inst_executed", KM_Q_INSTRUCTIONS, COUNT),
    ROW("inst_executed", KM_Q_INSTRUCTIONS, COUNT),
    ROW("smsp__thread_inst_executed_pred_on", KM_Q_THREAD_INSTRUCTIONS, COUNT),
    ROW("thread_inst_executed_true", KM_Q_THREAD_INSTRUCTIONS, COUNT),
    ROW("smsp__thread_inst_executed_per_inst_executed", KM_Q_ACTIVE_THREADS, NUMBER, DETAIL, AS(RATIO)),
    ROW("smsp__thread_inst_executed_pred_on_per_inst_executed", KM_Q_WORKING_THREADS, NUMBER, DETAIL, AS(RATIO)),
    STALL(0, "long_scoreboard"),
    STALL(1, "short_scoreboard"),
    STALL(2, "wait"),
    STALL(3, "barrier"),
    STALL(4, "branch_resolving"),
    STALL(5, "membar"),
    STALL(6, "gmma"),
    STALL(7, "math_pipe_throttle"),
    STALL(8, "mio_throttle"),
    STALL(9, "lg_throttle"),
    STALL(10, "tex_throttle"),
    STALL(11, "no_instruction"),
    STALL(12, "imc_miss"),
    STALL(13, "drain"),
    STALL(14, "dispatch_stall"),
    STALL(15, "sleeping"),
    STALL(16, "not_selected"),
    {0},
};
/* clang-format on */

/* The row's name is how the names of its members start. */
static bool has_member(const struct km_registry_row *row, const char *text, enum km_form form)
{
    if (row->quantity == KM_Q_TENSOR_OPS)
        return (AS(SUM) | AS(PEAK)) >> form & 1 && km_text_starts(text, row->name) &&
               !strstr(text, "_realtime");
    if (row->quantity == KM_Q_TENSOR_OPCODES)
        return km_text_starts(text, row->name) && strstr(text, "MMA") && !strstr(text, "HFMA2");
    return row->quantity == KM_Q_OPCODES && km_text_starts(text, row->name);
}

void km_metric_classify(struct km_metric_name *name)
{
    const char *text = name->text;
    const bool is_instance = strchr(text, '[');
    const size_t stem = is_instance ? name->length : strcspn(text, ".");
    const bool may_be_member =
        is_instance ? km_text_starts(text, OPCODES) : km_text_starts(text, TENSOR_OPS);
    enum km_form form = 0;
    while (form < KM_FORMS && strcmp(text + stem, km_form_suffixes[form]) != 0)
        form++;

    name->source = KM_UNKNOWN;
    name->wanted = name->modelled = false;
    for (const struct km_registry_row *row = km_registry; form < KM_FORMS && row->name; row++) {
        if (row->length != stem && !may_be_member)
            continue;
        const bool same = row->length == stem && memcmp(row->name, text, stem) == 0;
        if (same ? forms_of(row->unit) >> form & 1 : has_member(row, text, form)) {
            name->source = (int)(row - km_registry) * KM_FORMS + (int)form;
            name->wanted = row->quantity <= KM_Q_OPCODE_LIST;
            name->modelled = row->quantity > KM_Q_NANOSECONDS && row->quantity < KM_Q_GRID;
            return;
        }
    }
}

const char *km_metric_member(const struct km_metric_name *name)
{
    return name->text + km_metric_row(name)->length;
}

struct km_spelling km_metric_spell(enum km_quantity quantity, enum km_form form, int capability)
{
    struct km_spelling spelling = {""};
    for (const struct km_registry_row *row = km_registry; row->name; row++) {
        if (row->quantity != (int)quantity)
            continue;
        bool exists = !capability || (row->group && !row->spans[0].newest);
        for (size_t i = 0; i < KM_COUNT(row->spans); i++)
            exists |= capability >= row->spans[i].oldest && capability <= row->spans[i].newest;
        if (exists) {
            snprintf(spelling.text, sizeof spelling.text, "%s%s", row->name,
                     km_form_suffixes[form]);
            break;
        }
    }
    return spelling;
}
