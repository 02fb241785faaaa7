#include "model/metrics/breakdown.h"

#include <stdio.h>
#include <string.h>

#include "support/memory.h"
#include "support/text.h"

/* A name is a unit, two underscores and a part. Parts not listed here keep their own words. */
static const char *const units[][2] = {
    {"sm__", ""},
    {"l1tex__", "L1 "},
    {"lts__", "L2 "},
    {"syslts__", "System L2 "},
    {"dram__", "DRAM "},
    {"fbpa__", "DRAM "},
    {"idc__", "Constant cache "},
    {"gpu__", ""},
};

/* The first that starts the part counts. */
static const char *const parts[][2] = {
    {"issue_active", "Issue slots"},
    {"inst_executed_pipe_lsu", "Load and store pipe"},
    {"inst_executed_pipe_tex", "Texture pipe"},
    {"inst_executed_pipe_xu", "Special-function pipe"},
    {"inst_executed_pipe_fp16", "FP16 pipe"},
    {"inst_executed_pipe_uniform", "Uniform pipe"},
    {"inst_executed_pipe_adu", "Address divergence unit"},
    {"inst_executed_pipe_cbu", "Branch and barrier unit"},
    {"inst_executed_pipe_", NULL},
    {"inst_executed", "Instructions executed"},
    {"pipe_aluheavy", "Heavy ALU pipe"},
    {"pipe_alu", "ALU pipe"},
    {"pipe_fmaheavy", "Heavy FMA pipe"},
    {"pipe_fma_", "FMA pipe"},
    {"pipe_fp64", "FP64 pipe"},
    {"pipe_shared", "Pipe that tensor work shares"},
    {"pipe_tc_", "Tensor feed"},
    {"pipe_tensor_op_dmma", "FP64 tensor pipe"},
    {"pipe_tensor_type", "Tensor pipe, without FP64"},
    {"pipe_tensor", "Tensor pipe"},
    {"pipe_tma", "TMA pipe"},
    {"mem_tensor", "Tensor memory"},
    {"mio_inst_issued", "Issue of memory instructions"},
    {"mio_pq_read", "Reads of the memory queue"},
    {"mio_pq_write", "Writes to the memory queue"},
    {"mio2rf_writeback", "Returns to the registers"},
    {"instruction_throughput_internal", "Other instruction activity"},
    {"memory_throughput_internal", "Other memory activity"},
    {"compute_memory_access_throughput_internal", "Other access activity"},
    {"compute_memory_request_throughput_internal", "Other request activity"},
    {"dram_throughput", "DRAM bus"},
    {"dram_sectors", "controller"},
    {"cycles_active", "bus"},
    {"request_cycles", "requests"},
    {"data_bank_reads", "bank reads"},
    {"data_bank_writes", "bank writes"},
    {"data_pipe_lsu", "passes of loads and stores"},
    {"data_pipe_tex", "passes of textures"},
    {"f_wavefronts", "texture filtering"},
    {"lsu_writeback", "returns of loads"},
    {"tex_writeback", "returns of textures"},
    {"lsuin_requests", "load and store requests"},
    {"texin_sm2tex", "texture requests"},
    {"tmain_requests", "TMA requests"},
    {"m_l1tex2xbar", "requests to L2"},
    {"m_xbar2l1tex_read_sectors_mem_dshared", "reads of other SMs' shared memory"},
    {"m_xbar2l1tex", "reads from L2"},
    {"d_atomic", "atomics"},
    {"d_decomp", "decompression"},
    {"d_sectors_fill_device", "fills from DRAM"},
    {"d_sectors_fill_sysmem", "fills from system memory"},
    {"d_sectors", "data accesses"},
    {"t_sectors", "sector lookups"},
    {"t_tag_requests", "tag lookups"},
    {"lts2xbar", "replies to the SMs"},
    {"syslts2xbar", "replies to the SMs"},
    {"xbar2", "requests from the SMs"},
};

void km_breakdown_name(const char *counter, char *words, size_t size)
{
    size_t unit = 0;
    while (unit < KM_COUNT(units) && !km_text_starts(counter, units[unit][0]))
        unit++;
    const bool listed = unit < KM_COUNT(units);
    const char *part = listed ? counter + strlen(units[unit][0]) : counter;
    size_t row = 0;
    while (row < KM_COUNT(parts) && !km_text_starts(part, parts[row][0]))
        row++;
    snprintf(words, size, "%s%s", listed ? units[unit][1] : "",
             row < KM_COUNT(parts) && parts[row][1] ? parts[row][1] : part);
    for (char *gap = words; (gap = strchr(gap, '_'));)
        *gap = ' ';
}
