/*
 * The details page shows labels in place of metric names. This table leads back: to a quantity of
 * the registry, to a family of names, or to a metric that kmodel only lists.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ncu/export/labels.h"
#include "model/metrics/registry.h"
#include "support/text.h"

#define ELAPSED ".avg.pct_of_peak_sustained_elapsed"
#define ACTIVE ".avg.pct_of_peak_sustained_active"
#define ALIAS(part, quantity, form)                                                                \
    {                                                                                              \
        part, KM_Q_##quantity, KM_FORM_##form                                                      \
    }
#define METRIC(quantity, form) ALIAS("", quantity, form)
#define PER_CYCLE "smsp__sass_thread_inst_executed_op_*_pred_on.sum.per_cycle_elapsed"

/*
 * The first row that matches counts. A * in a label stands for words, which take its place in the
 * name. A label that stands for different metrics in different versions has no row.
 */
static const struct row {
    const char *label;
    struct {
        const char *text; /* with a quantity, the part that tells which of its names is meant */
        int quantity;
        enum km_form form;
    } name;
    const char *place; /* a part of the title of the section or of its item */
    const char *unit;  /* how the unit ends; "" for none, as on Pascal */
    double factor;
} table[] = {
    /* Pascal */
    {"Duration", METRIC(NANOSECONDS, PLAIN), .unit = ""},
    {"SM Frequency", ALIAS("frequency", SM_CLOCK, PLAIN), .unit = ""},
    {"Memory Frequency", ALIAS("frequency", DRAM_CLOCK, PLAIN), .unit = ""},
    {"Elapsed Cycles", {"gpc__elapsed_cycles_max"}, .unit = ""},
    {"SM Active Cycles", {"sm__elapsed_cycles_avg"}, .unit = ""},
    {"SOL SM", ALIAS("sol", BUSY + KM_BUSY_SM, PLAIN), .unit = ""},
    {"SOL Memory", ALIAS("sol", BUSY + KM_BUSY_MEMORY, PLAIN), .unit = ""},
    {"SOL FB", ALIAS("sol", BUSY + KM_BUSY_DRAM, PLAIN), .unit = ""},
    {"SOL L2", ALIAS("sol", BUSY + KM_BUSY_L2, PLAIN), .unit = ""},
    {"SOL TEX", ALIAS("sol", BUSY + KM_BUSY_L1, PLAIN), .unit = ""},
    {"Achieved Occupancy", ALIAS("pct", OCCUPANCY, PLAIN), .unit = ""},
    {"Achieved Active Warps Per SM", {"sm__active_warps_avg_per_active_cycle"}, .unit = ""},

    /* Speed of light */
    {"Duration", METRIC(NANOSECONDS, SUM)},
    {"SM Frequency", ALIAS("smsp", SM_CLOCK, HERTZ), "Achieved"},
    {"SM Frequency", ALIAS("sm_", SM_CLOCK, HERTZ), "Roofline"},
    {"SM Frequency", ALIAS("gpc", SM_CLOCK, HERTZ)},
    {"DRAM Frequency", METRIC(DRAM_CLOCK, HERTZ)},
    {"Memory Frequency", METRIC(DRAM_CLOCK, HERTZ), .unit = "second"},
    {"L2 Cache Frequency", METRIC(L2_CLOCK, HERTZ)},
    {"L1/TEX Cache Frequency", ALIAS("l1tex", SM_CLOCK, HERTZ)},
    {"Elapsed Cycles", ALIAS("gpc", SM_CLOCK, MOST)},
    {"SM Active Cycles", METRIC(SM_ACTIVE, MEAN), "Speed Of Light"},
    {"Compute (SM) Throughput", METRIC(BUSY + KM_BUSY_SM, SHARE)},
    {"Compute (SM) [%]", METRIC(BUSY + KM_BUSY_SM, SHARE), .unit = "%"},
    {"SM [%]", METRIC(BUSY + KM_BUSY_SM, SHARE), .unit = "%"},
    {"SOL SM", METRIC(BUSY + KM_BUSY_SM, SHARE)},
    {"Memory Throughput", METRIC(BUSY + KM_BUSY_MEMORY, SHARE), .unit = "%"},
    {"Memory [%]", METRIC(BUSY + KM_BUSY_MEMORY, SHARE), .unit = "%"},
    {"SOL Memory", METRIC(BUSY + KM_BUSY_MEMORY, SHARE)},
    {"DRAM Throughput", METRIC(BUSY + KM_BUSY_DRAM, SHARE), .unit = "%"},
    {"SOL DRAM", METRIC(BUSY + KM_BUSY_DRAM, SHARE)},
    {"SOL FB", METRIC(BUSY + KM_BUSY_DRAM, SHARE)},
    {"L2 Cache Throughput", METRIC(BUSY + KM_BUSY_L2, SHARE)},
    {"SOL L2 Cache", METRIC(BUSY + KM_BUSY_L2, SHARE)},
    {"SOL L2", METRIC(BUSY + KM_BUSY_L2, SHARE)},
    {"L1/TEX Cache Throughput", METRIC(BUSY + KM_BUSY_L1, ACTIVE_SHARE)},
    {"SOL L1/TEX Cache", METRIC(BUSY + KM_BUSY_L1, ACTIVE_SHARE)},
    {"SM: *", {"sm__*" ELAPSED}, "Breakdown"},
    {"SOL SM: *", {"sm__*" ELAPSED}, "Breakdown"},
    {"DRAM: Dram Sectors", {"fbpa__dram_sectors" ELAPSED}, "Breakdown"},
    {"DRAM: *", {"dram__*" ELAPSED}, "Breakdown"},
    {"GPU: *", {"gpu__*" ELAPSED}, "Breakdown"},
    {"IDC: *", {"idc__*" ELAPSED}, "Breakdown"},
    {"L1: *", {"l1tex__*" ELAPSED}, "Breakdown"},
    {"L2: *", {"lts__*" ELAPSED}, "Breakdown"},

    /* Rooflines */
    {"Predicated-On * Thread Instructions Executed Per Cycle", {PER_CYCLE}, .unit = "/cycle"},
    {"Predicated-On * Operations Per Cycle", {PER_CYCLE}, "Single Precision", .factor = 0.5},
    {"Predicated-On * Operations Per Cycle", {PER_CYCLE}, "Double Precision", .factor = 0.5},
    {"Theoretical Predicated-On * Thread Instructions Executed",
     {"sm__sass_thread_inst_executed_op_*_pred_on.sum.peak_sustained"},
     .unit = "/cycle"},
    {"DRAM Bandwidth", METRIC(DRAM, PER_SECOND)},
    {"Theoretical DRAM Bytes Accessible", METRIC(DRAM, PEAK)},
    {"L2 active writeback cycles per second", METRIC(L2, PER_SECOND)},
    {"L2 peak writeback cycles", METRIC(L2, PEAK)},
    {"L1/TEX active local/global writeback cycles per second", ALIAS("_lg.", L1, PER_SECOND)},
    {"L1/TEX peak local/global writeback cycles", ALIAS("_lg.", L1, PEAK)},

    /* Compute */
    {"Executed Ipc Active", METRIC(IPC, PER_ACTIVE_CYCLE)},
    {"Executed Ipc Elapsed", {"sm__inst_executed.avg.per_cycle_elapsed"}},
    {"Issued Ipc Active", {"sm__inst_issued.avg.per_cycle_active"}},
    {"Tensor (All)", METRIC(BUSY + KM_BUSY_TENSOR, ACTIVE_SHARE), "(% of active cycles)"},
    {"Tensor (All)", METRIC(BUSY + KM_BUSY_TENSOR, SHARE), "(% of elapsed cycles)"},
    {"*", {"sm__pipe_*_cycles_active" ACTIVE}, "(% of active cycles)"},
    {"*", {"sm__pipe_*_cycles_active" ELAPSED}, "(% of elapsed cycles)"},
    {"*", {"sm__inst_executed_pipe_*" ELAPSED}, "instructions executed over elapsed cycles"},
    {"*", {"sm__inst_executed_pipe_*" ACTIVE}, "(% of peak instructions executed"},
    {"Executed Instructions", METRIC(INSTRUCTIONS, SUM)},
    {"Issued Instructions", {"smsp__inst_issued.sum"}},
    {"Avg. Executed Instructions Per Scheduler", METRIC(INSTRUCTIONS, MEAN)},
    {"Avg. Issued Instructions Per Scheduler", {"smsp__inst_issued.avg"}},
    {"Branch Instructions", {"smsp__inst_executed_op_branch.sum"}},
    {"Branch Efficiency", {"smsp__sass_average_branch_targets_threads_uniform.pct"}},
    {"Avg. Divergent Branches", {"smsp__sass_branch_targets_threads_divergent.avg"}},

    /* Memory */
    {"Memory Throughput", METRIC(DRAM, PER_SECOND), .unit = "/s"},
    {"Memory Throughput", METRIC(DRAM, PER_SECOND), .unit = "/second"},
    {"Mem Busy", {"gpu__compute_memory_access_throughput" ELAPSED}},
    {"Max Bandwidth", {"gpu__compute_memory_request_throughput" ELAPSED}},
    {"Mem Pipes Busy", {"sm__memory_throughput" ELAPSED}},
    {"L1/TEX Hit Rate", METRIC(L1_HITS, PERCENT)},
    {"L1 Hit Rate", METRIC(L1_HITS, PERCENT)},
    {"L2 Hit Rate", METRIC(L2_HITS, PERCENT)},
    {"Local Memory Spilling Requests", {"derived__local_spilling_requests"}},
    {"Local Memory Spilling Request Overhead", {"derived__local_spilling_requests_pct"}},

    /* Schedulers and stalls */
    {"One or More Eligible", METRIC(ISSUING, ACTIVE_SHARE)},
    {"No Eligible", {"smsp__issue_inst0" ACTIVE}},
    {"Issued Warp Per Scheduler", METRIC(ISSUING, PER_ACTIVE_CYCLE)},
    {"Active Warps Per Scheduler", METRIC(ACTIVE_WARPS, PER_ACTIVE_CYCLE)},
    {"Eligible Warps Per Scheduler", METRIC(ELIGIBLE_WARPS, PER_ACTIVE_CYCLE)},
    {"Theoretical Warps Per Scheduler", {"smsp__maximum_warps_avg_per_active_cycle"}},
    {"GPU Maximum Warps Per Scheduler", {"smsp__warps_active.avg.peak_sustained"}},
    {"Warp Cycles Per Issued Instruction", METRIC(CYCLES_PER_ISSUE, RATIO)},
    {"Warp Cycles Per Executed Instruction",
     {"smsp__average_warps_active_per_inst_executed.ratio"}},
    {"Avg. Active Threads Per Warp", METRIC(ACTIVE_THREADS, RATIO)},
    {"Avg. Not Predicated Off Threads Per Warp", METRIC(WORKING_THREADS, RATIO)},
    {"Stall *", {"smsp__average_warps_issue_stalled_*_per_issue_active.ratio"}, "Warp State (All"},
    {"Selected",
     {"smsp__average_warps_issue_stalled_selected_per_issue_active.ratio"},
     "Warp State (All"},

    /* The launch and its occupancy */
    {"Block Size", METRIC(BLOCK + 3, PLAIN)},
    {"Grid Size", METRIC(GRID + 3, PLAIN)},
    {"Cluster Size", METRIC(CLUSTER + 3, PLAIN)},
    {"Threads", {"launch__thread_count"}, "Launch"},
    {"Registers Per Thread", METRIC(REGISTERS, PLAIN)},
    {"Shared Memory Configuration Size", METRIC(SHARED_CONFIG, PLAIN)},
    {"Shared Memory Per Block", METRIC(BLOCK_SHARED, PLAIN)},
    {"* Shared Memory Per Block", {"launch__shared_mem_per_block_*"}},
    {"Block Barrier Count", METRIC(BARRIERS, PLAIN)},
    {"Function Cache Configuration", {"launch__func_cache_config"}},
    {"Cluster Scheduling Policy", {"launch__cluster_scheduling_policy"}},
    {"Stack Size", {"launch__stack_size"}},
    {"Uses Green Context", {"launch__uses_green_context"}},
    {"Enabled TPC IDs", {"launch__tpc_enabled"}},
    {"# SMs", METRIC(LAUNCH_SMS, PLAIN)},
    {"# TPCs", {"launch__tpc_count"}},
    {"Waves Per SM", {"launch__waves_per_multiprocessor"}},
    {"Block Limit SM", METRIC(LIMIT + KM_BLOCKS, PLAIN)},
    {"Block Limit *", {"launch__occupancy_limit_*"}},
    {"Max Active Clusters", METRIC(DRIVER_CLUSTERS, PLAIN)},
    {"Max Cluster Size", {"launch__cluster_max_potential_size"}},
    {"Cluster Occupancy", {"launch__occupancy_cluster_pct"}},
    {"Overall GPU Occupancy", {"launch__occupancy_cluster_gpu_pct"}},
    {"Theoretical Occupancy", METRIC(THEORETICAL_OCCUPANCY, PLAIN)},
    {"Theoretical Active Warps per SM", METRIC(THEORETICAL_WARPS, PLAIN)},
    {"Achieved Occupancy", METRIC(OCCUPANCY, ACTIVE_SHARE)},
    {"Achieved Active Warps Per SM", METRIC(OCCUPANCY, PER_ACTIVE_CYCLE)},

    /* Workload distribution */
    {"Average L1 Active Cycles", {"l1tex__cycles_active.avg"}},
    {"Average L2 Active Cycles", {"lts__cycles_active.avg"}},
    {"Average MC Channel Active Cycles", {"mcc__cycles_active.avg"}},
    {"Average * Active Cycles", {"*__cycles_active.avg"}},
    {"Total L1 Elapsed Cycles", {"l1tex__cycles_elapsed.sum"}},
    {"Total L2 Elapsed Cycles", {"lts__cycles_elapsed.sum"}},
    {"Total MC Channel Elapsed Cycles", {"mcc__cycles_elapsed.sum"}},
    {"Total * Elapsed Cycles", {"*__cycles_elapsed.sum"}},
};

static bool applies(const struct row *row, const struct km_metric_label *label)
{
    if (row->unit && (*row->unit ? !km_text_ends(label->unit, row->unit) : *label->unit))
        return false;
    return !row->place || strstr(label->section, row->place) || strstr(label->item, row->place);
}

static char *spell(const struct row *row)
{
    for (const struct km_registry_row *known = km_registry; row->name.quantity && known->name;
         known++) {
        if (known->quantity != row->name.quantity)
            continue;
        char *name = km_format("%s%s", known->name, km_form_suffixes[row->name.form]);
        if (strstr(name, row->name.text))
            return name;
        free(name);
    }
    return km_format("%s", row->name.text);
}

/* The row's name for the label, or NULL if it is another label's row. */
static char *name_for(const struct row *row, const char *text)
{
    const char *star = strchr(row->label, '*');
    if (!star)
        return strcmp(row->label, text) == 0 ? spell(row) : NULL;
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
    const char *family = row->name.text;
    const int head = (int)strcspn(family, "*");
    return km_format("%.*s%.*s%s", head, family, (int)length, words, family + head + 1);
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
