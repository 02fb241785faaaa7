#include "collector/run/metrics.h"

#include <string.h>

/* What a row asks for: the name as it stands, its ".sum", its ".sum.peak_sustained", or both. */
enum form { PLAIN = 0, SUM = 1, PEAK = 2, BOTH = SUM | PEAK };

enum { ANY = KM_ANY_CAPABILITY };

#define SASS(operation) "smsp__sass_thread_inst_executed_op_" operation "_pred_on"
#define SASS_PEAK(operation) "sm__sass_thread_inst_executed_op_" operation "_pred_on"
#define TENSOR(path) "sm__ops_path_tensor_" path
#define DENSE(path) TENSOR(path) "_sparsity_off"

/*
 * The order decides the number of passes, which tests/cupti/test_schedule.c holds. It is also the
 * order of importance, since a cold sample keeps only what fits one pass. On any one GPU the tensor
 * rows count disjoint work.
 */
static const struct row {
    const char *name;
    enum form form;
    struct {
        int oldest, newest;
    } spans[4]; /* of compute capabilities; none means all */
} rows[] = {
    {"gpu__time_duration", SUM},
    {"sm__ctas_launched", SUM},
    {"dram__bytes_read", SUM, {{70, 70}, {75, 86}, {89, 103}}},
    {"dram__bytes_write", SUM, {{70, 70}, {75, 86}, {89, 103}}},
    {"dram__bytes_op_read", SUM, {{120, 120}}},
    {"dram__bytes_op_write", SUM, {{120, 120}}},
    {"dram__bytes", BOTH, {{70, 86}, {89, 103}, {120, 120}, {122, ANY}}},
    {"dram__cycles_elapsed.avg.per_second", PLAIN, {{70, 86}, {89, 103}, {120, 120}, {122, ANY}}},
    {"sm__cycles_elapsed.avg.per_second"},
    {"sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"lts__lts2xbar_cycles_active", BOTH},
    {"lts__cycles_elapsed.avg.per_second"},
    {"l1tex__lsu_writeback_active_mem_lg", BOTH, {{75, 89}}},
    {"l1tex__lsu_writeback_active_mem_lgds", BOTH, {{90, ANY}}},
    {"l1tex__cycles_elapsed.avg.per_second"},

    {SASS("dadd"), SUM},
    {SASS("dmul"), SUM},
    {SASS("dfma"), SUM},
    {SASS("fadd"), SUM},
    {SASS("fmul"), SUM},
    {SASS("ffma"), SUM},
    {SASS("hadd"), SUM},
    {SASS("hmul"), SUM},
    {SASS("hfma"), SUM},
    {SASS("fadd2"), SUM, {{100, 103}}},
    {SASS("fmul2"), SUM, {{100, 103}}},
    {SASS("ffma2"), SUM, {{100, 103}}},
    {SASS_PEAK("dfma"), PEAK},
    {SASS_PEAK("ffma"), PEAK},
    {SASS_PEAK("hfma"), PEAK},

    {TENSOR("src_fp16_dst_fp16"), BOTH, {{70, 75}}},
    {TENSOR("src_fp16_dst_fp32"), BOTH, {{70, 72}}},
    {TENSOR("src_fp16_bf16_tf32_dst_fp32"), BOTH, {{75, 75}}},
    {TENSOR("src_int8"), BOTH, {{75, 75}}},

    {DENSE("src_bf16_dst_fp32"), BOTH, {{80, 89}}},
    {DENSE("src_fp16_dst_fp16"), BOTH, {{80, 89}}},
    {DENSE("src_fp16_dst_fp32"), BOTH, {{80, 89}}},
    {DENSE("src_int8"), BOTH, {{80, 89}}},
    {DENSE("src_tf32_dst_fp32"), BOTH, {{80, 89}}},

    {DENSE("op_hgmma_src_bf16_dst_fp32"), BOTH, {{90, 90}}},
    {DENSE("op_hgmma_src_fp16"), BOTH, {{90, 90}}},
    {DENSE("op_hgmma_src_tf32_dst_fp32"), BOTH, {{90, 90}}},
    {DENSE("op_hmma_src_bf16_dst_fp32"), BOTH, {{90, ANY}}},
    {DENSE("op_hmma_src_fp16_dst_fp16"), BOTH, {{90, ANY}}},
    {DENSE("op_hmma_src_fp16_dst_fp32"), BOTH, {{90, ANY}}},
    {DENSE("op_hmma_src_tf32_dst_fp32"), BOTH, {{90, ANY}}},
    {DENSE("op_igmma_src_int8"), BOTH, {{90, 90}}},
    {DENSE("op_imma_src_int8"), BOTH, {{90, ANY}}},
    {DENSE("src_fp8"), BOTH, {{89, 90}}},
    {TENSOR("src_fp64"), BOTH, {{80, ANY}}},

    {DENSE("op_utchmma_src_bf16_dst_fp32"), BOTH, {{100, 110}}},
    {DENSE("op_utchmma_src_fp16_dst_fp16"), BOTH, {{100, 110}}},
    {DENSE("op_utchmma_src_fp16_dst_fp32"), BOTH, {{100, 110}}},
    {DENSE("op_utchmma_src_tf32_dst_fp32"), BOTH, {{100, 110}}},
    {DENSE("op_utcimma_src_int8"), BOTH, {{100, 100}, {110, 110}}},
    {DENSE("op_utcomma_src_fp4_dst_fp32"), BOTH, {{100, 110}}},
    {DENSE("op_utcqmma_src_fp4_fp6_fp8_dst_fp16"), BOTH, {{100, 100}, {110, 110}}},
    {DENSE("op_utcqmma_src_fp4_fp6_fp8_dst_fp32"), BOTH, {{100, 100}, {110, 110}}},
    {DENSE("op_utcqmma_src_fp4_fp6_dst_fp16"), BOTH, {{103, 103}}},
    {DENSE("op_utcqmma_src_fp4_fp6_dst_fp32"), BOTH, {{103, 103}}},
    {DENSE("op_utcqmma_src_fp8_dst_fp16"), BOTH, {{103, 103}}},
    {DENSE("op_utcqmma_src_fp8_dst_fp32"), BOTH, {{103, 103}}},

    {DENSE("src_fp4_dst_fp32"), BOTH, {{120, ANY}}},
    {DENSE("src_fp4_fp6_dst_fp16"), BOTH, {{120, ANY}}},
    {DENSE("src_fp4_fp6_dst_fp32"), BOTH, {{120, ANY}}},
    {DENSE("src_fp8_dst_fp16"), BOTH, {{120, ANY}}},
    {DENSE("src_fp8_dst_fp32"), BOTH, {{120, ANY}}},

    {"sm__inst_executed_pipe_tensor", SUM},
    {"sm__inst_executed_pipe_tensor_op_hmma_type_hfma2", SUM, {{80, 80}, {87, 87}, {90, 90}}},
    {"sm__inst_executed_pipe_tc", SUM, {{100, 110}}},
};

static enum km_role role_of(const char *name)
{
    static const struct {
        const char *part;
        enum km_role role;
    } roles[] = {{"gpu__time_duration.sum", KM_ROLE_DURATION},
                 {"sm__ctas_launched.sum", KM_ROLE_BLOCKS},
                 {"__ops_path_", KM_ROLE_TENSOR},
                 {"_pred_on.sum.peak_sustained", KM_ROLE_OTHER},
                 {"__sass_", KM_ROLE_PATCHED},
                 {"_type_hfma2.sum", KM_ROLE_NOT_GATE},
                 {"__inst_executed_pipe_tensor.sum", KM_ROLE_GATE},
                 {"__inst_executed_pipe_tc.sum", KM_ROLE_GATE}};
    for (size_t i = 0; i < KM_COUNT(roles); i++)
        if (strstr(name, roles[i].part))
            return roles[i].role;
    return KM_ROLE_OTHER;
}

static void add_row(struct km_plan *plan, const struct row *row, const char *suffix)
{
    const char *name = km_arena_format(&plan->arena, "%s%s", row->name, suffix);
    if (!row->spans[0].newest)
        km_plan_add_metric(plan, name, false);
    for (size_t i = 0; i < KM_COUNT(row->spans) && row->spans[i].newest; i++)
        *KM_APPEND(plan->metrics, plan->metric_count) = (struct km_plan_metric){
            name, row->spans[i].oldest, row->spans[i].newest, false, role_of(name)};
}

void km_plan_add_roofline_metrics(struct km_plan *plan)
{
    for (const struct row *row = rows; row < rows + KM_COUNT(rows); row++) {
        if (row->form == PLAIN)
            add_row(plan, row, "");
        if (row->form & SUM)
            add_row(plan, row, ".sum");
        if (row->form & PEAK)
            add_row(plan, row, ".sum.peak_sustained");
    }
}

void km_plan_add_metric(struct km_plan *plan, const char *name, bool named)
{
    for (size_t i = 0; i < plan->metric_count; i++) {
        struct km_plan_metric *held = &plan->metrics[i];
        if (held->oldest == 0 && strcmp(held->name, name) == 0) {
            held->named |= named;
            return;
        }
    }
    *KM_APPEND(plan->metrics, plan->metric_count) = (struct km_plan_metric){
        km_arena_format(&plan->arena, "%s", name), 0, ANY, named, role_of(name)};
}
