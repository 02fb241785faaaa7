/* The details page shows labels in place of metric names. This table leads back. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ncu/export/labels.h"
#include "support/text.h"

#define ELAPSED ".avg.pct_of_peak_sustained_elapsed"
#define ACTIVE ".avg.pct_of_peak_sustained_active"
#define CLOCK "__cycles_elapsed.avg.per_second"
#define PER_CYCLE "smsp__sass_thread_inst_executed_op_*_pred_on.sum.per_cycle_elapsed"

/*
 * The first row that matches counts. A * in a label stands for words, which take its place in the
 * name. A label that stands for different metrics in different versions has no row.
 */
static const struct row {
    const char *label, *name;
    const char *place; /* a part of the title of the section or of its item */
    const char *unit;  /* how the unit ends; "" for none, as on Pascal */
    double factor;
} table[] = {
    /* Pascal */
    {"Duration", "gpu__time_duration", .unit = ""},
    {"SM Frequency", "gpc__frequency", .unit = ""},
    {"Memory Frequency", "dram__frequency", .unit = ""},
    {"Elapsed Cycles", "gpc__elapsed_cycles_max", .unit = ""},
    {"SM Active Cycles", "sm__elapsed_cycles_avg", .unit = ""},
    {"SOL SM", "sm__sol_pct", .unit = ""},
    {"SOL Memory", "gpu__compute_memory_sol_pct", .unit = ""},
    {"SOL FB", "fbpa__sol_pct", .unit = ""},
    {"SOL L2", "ltc__sol_pct", .unit = ""},
    {"SOL TEX", "tex__sol_pct", .unit = ""},
    {"Achieved Occupancy", "sm__active_warps_avg_per_active_cycle_pct", .unit = ""},
    {"Achieved Active Warps Per SM", "sm__active_warps_avg_per_active_cycle", .unit = ""},

    /* Speed of light */
    {"Duration", "gpu__time_duration.sum"},
    {"SM Frequency", "smsp" CLOCK, "Achieved"},
    {"SM Frequency", "sm" CLOCK, "Roofline"},
    {"SM Frequency", "gpc" CLOCK},
    {"DRAM Frequency", "dram" CLOCK},
    {"Memory Frequency", "dram" CLOCK, .unit = "second"},
    {"L2 Cache Frequency", "lts" CLOCK},
    {"L1/TEX Cache Frequency", "l1tex" CLOCK},
    {"Elapsed Cycles", "gpc__cycles_elapsed.max"},
    {"SM Active Cycles", "sm__cycles_active.avg", "Speed Of Light"},
    {"Compute (SM) Throughput", "sm__throughput" ELAPSED},
    {"Compute (SM) [%]", "sm__throughput" ELAPSED, .unit = "%"},
    {"SM [%]", "sm__throughput" ELAPSED, .unit = "%"},
    {"SOL SM", "sm__throughput" ELAPSED},
    {"Memory Throughput", "gpu__compute_memory_throughput" ELAPSED, .unit = "%"},
    {"Memory [%]", "gpu__compute_memory_throughput" ELAPSED, .unit = "%"},
    {"SOL Memory", "gpu__compute_memory_throughput" ELAPSED},
    {"DRAM Throughput", "gpu__dram_throughput" ELAPSED, .unit = "%"},
    {"SOL DRAM", "gpu__dram_throughput" ELAPSED},
    {"SOL FB", "gpu__dram_throughput" ELAPSED},
    {"L2 Cache Throughput", "lts__throughput" ELAPSED},
    {"SOL L2 Cache", "lts__throughput" ELAPSED},
    {"SOL L2", "lts__throughput" ELAPSED},
    {"L1/TEX Cache Throughput", "l1tex__throughput" ACTIVE},
    {"SOL L1/TEX Cache", "l1tex__throughput" ACTIVE},
    {"SM: *", "sm__*" ELAPSED, "Breakdown"},
    {"SOL SM: *", "sm__*" ELAPSED, "Breakdown"},
    {"DRAM: Dram Sectors", "fbpa__dram_sectors" ELAPSED, "Breakdown"},
    {"DRAM: *", "dram__*" ELAPSED, "Breakdown"},
    {"GPU: *", "gpu__*" ELAPSED, "Breakdown"},
    {"IDC: *", "idc__*" ELAPSED, "Breakdown"},
    {"L1: *", "l1tex__*" ELAPSED, "Breakdown"},
    {"L2: *", "lts__*" ELAPSED, "Breakdown"},

    /* Rooflines */
    {"Predicated-On * Thread Instructions Executed Per Cycle", PER_CYCLE, .unit = "/cycle"},
    {"Predicated-On * Operations Per Cycle", PER_CYCLE, "Single Precision", .factor = 0.5},
    {"Predicated-On * Operations Per Cycle", PER_CYCLE, "Double Precision", .factor = 0.5},
    {"Theoretical Predicated-On * Thread Instructions Executed",
     "sm__sass_thread_inst_executed_op_*_pred_on.sum.peak_sustained", .unit = "/cycle"},
    {"DRAM Bandwidth", "dram__bytes.sum.per_second"},
    {"Theoretical DRAM Bytes Accessible", "dram__bytes.sum.peak_sustained"},
    {"L2 active writeback cycles per second", "lts__lts2xbar_cycles_active.sum.per_second"},
    {"L2 peak writeback cycles", "lts__lts2xbar_cycles_active.sum.peak_sustained"},
    {"L1/TEX active local/global writeback cycles per second",
     "l1tex__lsu_writeback_active_mem_lg.sum.per_second"},
    {"L1/TEX peak local/global writeback cycles",
     "l1tex__lsu_writeback_active_mem_lg.sum.peak_sustained"},

    /* Compute */
    {"Executed Ipc Active", "sm__inst_executed.avg.per_cycle_active"},
    {"Executed Ipc Elapsed", "sm__inst_executed.avg.per_cycle_elapsed"},
    {"Issued Ipc Active", "sm__inst_issued.avg.per_cycle_active"},
    {"Tensor (All)", "sm__pipe_tensor_cycles_active" ACTIVE, "(% of active cycles)"},
    {"Tensor (All)", "sm__pipe_tensor_cycles_active" ELAPSED, "(% of elapsed cycles)"},
    {"*", "sm__pipe_*_cycles_active" ACTIVE, "(% of active cycles)"},
    {"*", "sm__pipe_*_cycles_active" ELAPSED, "(% of elapsed cycles)"},
    {"*", "sm__inst_executed_pipe_*" ELAPSED, "instructions executed over elapsed cycles"},
    {"*", "sm__inst_executed_pipe_*" ACTIVE, "(% of peak instructions executed"},
    {"Executed Instructions", "smsp__inst_executed.sum"},
    {"Issued Instructions", "smsp__inst_issued.sum"},
    {"Avg. Executed Instructions Per Scheduler", "smsp__inst_executed.avg"},
    {"Avg. Issued Instructions Per Scheduler", "smsp__inst_issued.avg"},
    {"Branch Instructions", "smsp__inst_executed_op_branch.sum"},
    {"Branch Efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"},
    {"Avg. Divergent Branches", "smsp__sass_branch_targets_threads_divergent.avg"},

    /* Memory */
    {"Memory Throughput", "dram__bytes.sum.per_second", .unit = "/s"},
    {"Memory Throughput", "dram__bytes.sum.per_second", .unit = "/second"},
    {"Mem Busy", "gpu__compute_memory_access_throughput" ELAPSED},
    {"Max Bandwidth", "gpu__compute_memory_request_throughput" ELAPSED},
    {"Mem Pipes Busy", "sm__memory_throughput" ELAPSED},
    {"L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"},
    {"L1 Hit Rate", "l1tex__t_sector_hit_rate.pct"},
    {"L2 Hit Rate", "lts__t_sector_hit_rate.pct"},
    {"Local Memory Spilling Requests", "derived__local_spilling_requests"},
    {"Local Memory Spilling Request Overhead", "derived__local_spilling_requests_pct"},

    /* Schedulers and stalls */
    {"One or More Eligible", "smsp__issue_active" ACTIVE},
    {"No Eligible", "smsp__issue_inst0" ACTIVE},
    {"Issued Warp Per Scheduler", "smsp__issue_active.avg.per_cycle_active"},
    {"Active Warps Per Scheduler", "smsp__warps_active.avg.per_cycle_active"},
    {"Eligible Warps Per Scheduler", "smsp__warps_eligible.avg.per_cycle_active"},
    {"Theoretical Warps Per Scheduler", "smsp__maximum_warps_avg_per_active_cycle"},
    {"GPU Maximum Warps Per Scheduler", "smsp__warps_active.avg.peak_sustained"},
    {"Warp Cycles Per Issued Instruction", "smsp__average_warp_latency_per_inst_issued.ratio"},
    {"Warp Cycles Per Executed Instruction", "smsp__average_warps_active_per_inst_executed.ratio"},
    {"Avg. Active Threads Per Warp", "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {"Avg. Not Predicated Off Threads Per Warp",
     "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"},
    {"Stall *", "smsp__average_warps_issue_stalled_*_per_issue_active.ratio", "Warp State (All"},
    {"Selected", "smsp__average_warps_issue_stalled_selected_per_issue_active.ratio",
     "Warp State (All"},

    /* The launch and its occupancy */
    {"Block Size", "launch__block_size"},
    {"Grid Size", "launch__grid_size"},
    {"Cluster Size", "launch__cluster_size"},
    {"Threads", "launch__thread_count", "Launch"},
    {"Registers Per Thread", "launch__registers_per_thread"},
    {"Shared Memory Configuration Size", "launch__shared_mem_config_size"},
    {"Shared Memory Per Block", "launch__shared_mem_per_block"},
    {"* Shared Memory Per Block", "launch__shared_mem_per_block_*"},
    {"Block Barrier Count", "launch__barrier_count"},
    {"Function Cache Configuration", "launch__func_cache_config"},
    {"Cluster Scheduling Policy", "launch__cluster_scheduling_policy"},
    {"Stack Size", "launch__stack_size"},
    {"Uses Green Context", "launch__uses_green_context"},
    {"Enabled TPC IDs", "launch__tpc_enabled"},
    {"# SMs", "launch__sm_count"},
    {"# TPCs", "launch__tpc_count"},
    {"Waves Per SM", "launch__waves_per_multiprocessor"},
    {"Block Limit SM", "launch__occupancy_limit_blocks"},
    {"Block Limit *", "launch__occupancy_limit_*"},
    {"Max Active Clusters", "launch__cluster_max_active"},
    {"Max Cluster Size", "launch__cluster_max_potential_size"},
    {"Cluster Occupancy", "launch__occupancy_cluster_pct"},
    {"Overall GPU Occupancy", "launch__occupancy_cluster_gpu_pct"},
    {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"},
    {"Theoretical Active Warps per SM", "sm__maximum_warps_avg_per_active_cycle"},
    {"Achieved Occupancy", "sm__warps_active" ACTIVE},
    {"Achieved Active Warps Per SM", "sm__warps_active.avg.per_cycle_active"},

    /* Workload distribution */
    {"Average L1 Active Cycles", "l1tex__cycles_active.avg"},
    {"Average L2 Active Cycles", "lts__cycles_active.avg"},
    {"Average MC Channel Active Cycles", "mcc__cycles_active.avg"},
    {"Average * Active Cycles", "*__cycles_active.avg"},
    {"Total L1 Elapsed Cycles", "l1tex__cycles_elapsed.sum"},
    {"Total L2 Elapsed Cycles", "lts__cycles_elapsed.sum"},
    {"Total MC Channel Elapsed Cycles", "mcc__cycles_elapsed.sum"},
    {"Total * Elapsed Cycles", "*__cycles_elapsed.sum"},
};

static bool applies(const struct row *row, const struct km_metric_label *label)
{
    if (row->unit && (*row->unit ? !km_text_ends(label->unit, row->unit) : *label->unit))
        return false;
    return !row->place || strstr(label->section, row->place) || strstr(label->item, row->place);
}

/* The row's name for the label, or NULL if it is another label's row. */
static char *name_for(const struct row *row, const char *text)
{
    const char *star = strchr(row->label, '*');
    if (!star)
        return strcmp(row->label, text) == 0 ? km_format("%s", row->name) : NULL;
    const size_t before = (size_t)(star - row->label);
    char words[96];
    const size_t length = strlen(text) - before - strlen(star + 1);
    if (length - 1 >= sizeof words - 1 || strncmp(text, row->label, before) != 0 ||
        !km_text_ends(text, star + 1))
        return NULL;
    for (size_t i = 0; i < length; i++) {
        const unsigned char c = (unsigned char)text[before + i];
        if (c != ' ' && !isalnum(c))
            return NULL;
        words[i] = (char)(c == ' ' ? '_' : tolower(c));
    }
    const int head = (int)strcspn(row->name, "*");
    return km_format("%.*s%.*s%s", head, row->name, (int)length, words, row->name + head + 1);
}

char *km_label_metric(const struct km_metric_label *label, double *factor)
{
    const char *text = label->text;
    const char *bracket = strrchr(text, '(');
    *factor = 1;
    if (bracket && strstr(bracket, "__") && km_text_ends(text, ")")) /* "label (name)" */
        return km_format("%.*s", (int)strlen(bracket) - 2, bracket + 1);
    if (strchr(text, '_') && !strchr(text, ' '))
        return km_format("%s", text);
    for (size_t i = 0; i < KM_COUNT(table); i++) {
        char *name = applies(&table[i], label) ? name_for(&table[i], text) : NULL;
        if (name) {
            *factor = table[i].factor > 0 ? table[i].factor : 1;
            return name;
        }
    }
    return NULL;
}
