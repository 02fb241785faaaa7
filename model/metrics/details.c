#include "model/metrics/details.h"

#include <stdlib.h>
#include <string.h>

#include "model/metrics/breakdown.h"
#include "model/metrics/stalls.h"
#include "model/occupancy/advice.h"
#include "support/memory.h"
#include "support/text.h"

enum { LONGEST_LIST = 6 };

struct list {
    const struct km_readings *readings;
    struct km_detail *details;
    size_t count;
};

struct row {
    const char *name;
    int quantity;
    enum km_unit unit;
    const char *meaning;
};

#define BUSY(unit) KM_Q_BUSY + KM_BUSY_##unit, KM_UNIT_PERCENT

/* clang-format off */
static const struct row speed_of_light[] = {
    {"SM", BUSY(SM), "The busiest pipe or issue slot of the SMs, against its peak"},
    {"Memory", BUSY(MEMORY), "The busiest part of DRAM, L2 and L1; on Turing it rates L1 lower than L1's own figure does"},
    {"DRAM", BUSY(DRAM), "The share of time that the memory bus carried data"},
    {"L2", BUSY(L2), "The busiest part of L2, against its peak"},
    {"L1", BUSY(L1), "The busiest part of L1, shared memory and the texture unit, against its peak"},
    {0}};

static const struct row pipes[] = {
    {"Instructions per cycle", KM_Q_IPC, KM_UNIT_NUMBER, "Warp instructions per active cycle of an SM; 4 is the most"},
    {"FMA", BUSY(FMA), "FP32 arithmetic and integer multiplies"},
    {"Heavy FMA", BUSY(FMA_HEAVY), "The half of that pipe that also multiplies integers"},
    {"ALU", BUSY(ALU), "Integer adds, logic and comparisons"},
    {"FP16", BUSY(FP16), "Half-precision arithmetic outside the tensor cores"},
    {"FP64", BUSY(FP64), "Double-precision arithmetic"},
    {"Tensor", BUSY(TENSOR), "Matrix instructions, and on some GPUs the loading of constants"},
    {"Tensor feed", BUSY(TENSOR_FEED), "The unit that runs tcgen05 instructions, with their copies"},
    {"Special functions", BUSY(SPECIAL), "Reciprocals, roots, exponentials, sines and conversions"},
    {"Load and store", BUSY(LOAD_STORE), "Instructions that reach global, local or shared memory"},
    {0}};

static const struct row traffic[] = {
    {"Global loads", KM_Q_GLOBAL_LOADS, KM_UNIT_BYTES, "The 32-byte sectors that global loads asked L1 for"},
    {"Global stores", KM_Q_GLOBAL_STORES, KM_UNIT_BYTES, "The 32-byte sectors that global stores touched"},
    {"TMA loads", KM_Q_TMA_LOADS, KM_UNIT_BYTES, "Bulk copies from global to shared memory"},
    {"TMA stores", KM_Q_TMA_STORES, KM_UNIT_BYTES, "Bulk copies from shared to global memory"},
    {"Local memory", KM_Q_LOCAL_BYTES, KM_UNIT_BYTES, "Loads and stores of spilled registers and of arrays on the stack"},
    {"Local share", KM_Q_LOCAL_SHARE, KM_UNIT_PERCENT, "Of the traffic of all loads, stores, atomics, textures and TMA"},
    {"L1 hit rate", KM_Q_L1_HITS, KM_UNIT_PERCENT, "The share of sectors found in L1"},
    {"L2 to L1", KM_Q_L2_READ, KM_UNIT_BYTES, "Bytes that L1 read from L2"},
    {"L1 to L2", KM_Q_L2_WRITE, KM_UNIT_BYTES, "Bytes that L1 wrote to L2"},
    {"L2 hit rate", KM_Q_L2_HITS, KM_UNIT_PERCENT, "The share of sectors found in L2; writes count as hits"},
    {"DRAM read", KM_Q_DRAM_READ, KM_UNIT_BYTES, "Bytes read from device memory"},
    {"DRAM written", KM_Q_DRAM_WRITE, KM_UNIT_BYTES, "Bytes written to device memory; writes still in L2 at the end are not among them"},
    {"System memory read", KM_Q_SYSTEM_READ, KM_UNIT_BYTES, "Bytes that L2 read from the CPU's memory"},
    {"System memory written", KM_Q_SYSTEM_WRITE, KM_UNIT_BYTES, "Bytes written to L2 for the CPU's memory"},
    {0}};

static const struct row patterns[] = {
    {"Sectors per load", KM_Q_SECTORS_PER_LOAD, KM_UNIT_NUMBER, "Per warp request; 4 is ideal for 4-byte values, 8 for 8-byte ones"},
    {"Sectors per store", KM_Q_SECTORS_PER_STORE, KM_UNIT_NUMBER, "Per warp request, as for loads"},
    {"Sectors needed", KM_Q_SECTORS_NEEDED, KM_UNIT_PERCENT, "The share of the sectors of global loads and stores that perfectly coalesced ones would need"},
    {"Wasted share", KM_Q_WASTED_SHARE, KM_UNIT_PERCENT, "The other sectors, as a share of the traffic by every path"},
    {"Shared-memory passes", KM_Q_WAVEFRONTS, KM_UNIT_COUNT, "Cycles of L1 that shared memory took, over all SMs"},
    {"Bank conflicts", KM_Q_CONFLICTS, KM_UNIT_COUNT, "The passes beyond those that accesses without conflicts would take"},
    {0}};

static const struct row links[] = {
    {"Host memory", KM_Q_HOST_BYTES, KM_UNIT_BYTES, "Traffic between L2 and the CPU's memory"},
    {"Peer memory", KM_Q_PEER_BYTES, KM_UNIT_BYTES, "Traffic between L2 and other GPUs"},
    {"PCIe", KM_Q_PCIE, KM_UNIT_BANDWIDTH, "Both directions, including the profiler's own traffic"},
    {"NVLink", KM_Q_NVLINK, KM_UNIT_BANDWIDTH, "Both directions, including protocol overhead"},
    {0}};

static const struct row scheduler[] = {
    {"Issue slots used", KM_Q_ISSUING, KM_UNIT_PERCENT, "The share of a scheduler's active cycles in which it issued"},
    {"Active warps", KM_Q_ACTIVE_WARPS, KM_UNIT_NUMBER, "Warps resident on a scheduler"},
    {"Eligible warps", KM_Q_ELIGIBLE_WARPS, KM_UNIT_NUMBER, "Those ready to issue; below 1, slots go empty"},
    {"Cycles per issue", KM_Q_CYCLES_PER_ISSUE, KM_UNIT_NUMBER, "How long a warp takes from one instruction to its next"},
    {0}};

static const struct row instructions[] = {
    {"Warp instructions", KM_Q_INSTRUCTIONS, KM_UNIT_COUNT, "Executed, over all SMs"},
    {"Active threads", KM_Q_ACTIVE_THREADS, KM_UNIT_NUMBER, "Of a warp's 32, per instruction; fewer means divergence or a part-filled warp"},
    {"Fused FP32", KM_Q_FUSED_SHARE, KM_UNIT_PERCENT, "The share of FP32 adds, multiplies and multiply-adds that are multiply-adds"},
    {0}};
/* clang-format on */

static void add(struct list *list, const char *section, const char *name, double value,
                enum km_unit unit, const char *meaning)
{
    if (!km_known(value) || list->count == KM_MOST_DETAILS)
        return;
    struct km_detail *detail = &list->details[list->count++];
    *detail =
        (struct km_detail){.section = section, .value = value, .unit = unit, .meaning = meaning};
    km_text_copy(detail->name, sizeof detail->name, name);
}

static void add_rows(struct list *list, const char *section, const struct row *row)
{
    for (; row->name; row++)
        add(list, section, row->name, km_read(list->readings, row->quantity), row->unit,
            row->meaning);
}

static int largest_first(const void *a, const void *b)
{
    const struct km_detail *ours = a;
    const struct km_detail *theirs = b;
    return ours->value != theirs->value
               ? (ours->value < theirs->value) - (ours->value > theirs->value)
               : strcmp(ours->name, theirs->name);
}

/* Adds to a run of details that starts at `first`, of which only the largest few are kept. */
static void rank(struct list *list, size_t first, const char *section, const char *name,
                 double share, const char *meaning)
{
    if (!(share >= 0.005))
        return;
    add(list, section, name, share, KM_UNIT_PERCENT, meaning);
    qsort(list->details + first, list->count - first, sizeof *list->details, largest_first);
    list->count -= list->count - first > LONGEST_LIST;
}

/* A report lists the counters behind a speed-of-light figure as text. */
static void add_breakdown(struct list *list, const char *section, enum km_busy unit)
{
    const struct km_sample *sample = list->readings->sample;
    const size_t first = list->count;
    char *metric =
        km_format("breakdown:%s", km_metric_spell(KM_Q_BUSY + unit, KM_FORM_SHARE, 0).text);
    for (size_t i = 0; i < sample->metric_count; i++) {
        if (!sample->metrics[i].text || strcmp(sample->metrics[i].name->text, metric) != 0)
            continue;
        char *names = km_format("%s", sample->metrics[i].text);
        for (char *rest = names; rest;) {
            char *name = strsep(&rest, ",");
            const double share = km_sample_value(sample, name) / 100;
            name[strcspn(name, ".")] = '\0';
            char words[sizeof list->details->name];
            km_breakdown_name(name, words, sizeof words);
            rank(list, first, section, words, share, "A part of that figure, against its own peak");
        }
        free(names);
    }
    free(metric);
}

static void add_stalls(struct list *list)
{
    const size_t first = list->count;
    for (int reason = 0; reason < KM_STALL_REASONS; reason++)
        rank(list, first, "Stall reasons", km_stalls[reason].name,
             km_stall_share(list->readings, reason), km_stalls[reason].meaning);
}

static void add_opcodes(struct list *list, const char *section)
{
    const struct km_sample *sample = list->readings->sample;
    const size_t first = list->count;
    double total = 0;
    for (size_t i = 0; i < sample->metric_count; i++)
        if (km_metric_quantity(sample->metrics[i].name) == KM_Q_OPCODES)
            total += sample->metrics[i].value;
    for (size_t i = 0; i < sample->metric_count; i++) {
        char opcode[32];
        if (km_metric_quantity(sample->metrics[i].name) != KM_Q_OPCODES)
            continue;
        km_text_copy(opcode, sizeof opcode, km_metric_member(sample->metrics[i].name));
        opcode[strcspn(opcode, "]")] = '\0';
        rank(list, first, section, opcode, sample->metrics[i].value / total,
             "Its share of the warp instructions");
    }
}

static void add_launch(struct list *list, const struct km_result *kernel)
{
    const struct km_launch *launch = &kernel->facts->launch;
    const struct {
        const char *name;
        double value;
        enum km_unit unit;
        const char *meaning;
    } rows[] = {
        {"Blocks", km_volume(launch->grid), KM_UNIT_COUNT, "The size of the grid"},
        {"Threads per block", km_volume(launch->block), KM_UNIT_COUNT, "The size of a block"},
        {"Registers", launch->registers < 0 ? NAN : (double)launch->registers, KM_UNIT_COUNT,
         "Per thread"},
        {"Shared memory", km_launch_shared(launch), KM_UNIT_CAPACITY,
         "Static plus dynamic per block, without the driver's share"},
        {"Waves", km_waves_of(kernel, kernel->gpu).waves, KM_UNIT_NUMBER,
         "The grid over the blocks that the GPU holds at once"},
        {"Theoretical occupancy", kernel->has_occupancy ? kernel->occupancy.theoretical : NAN,
         KM_UNIT_PERCENT, "The share of an SM's warps that the block's resources allow"},
        {"Expected occupancy", kernel->expected_occupancy, KM_UNIT_PERCENT,
         "The same, allowing for a small grid and its tail"},
        {"Achieved occupancy", km_kernel_achieved(kernel), KM_UNIT_PERCENT,
         "The share of warps resident while an SM was active"},
    };
    for (size_t i = 0; i < KM_COUNT(rows); i++)
        add(list, "Launch", rows[i].name, rows[i].value, rows[i].unit, rows[i].meaning);
}

size_t km_kernel_details(const struct km_result *kernel, struct km_detail details[KM_MOST_DETAILS])
{
    static const char light[] = "Speed of light";
    static const char mix[] = "Instruction mix";
    struct km_readings readings;
    km_read_sample(&kernel->facts->typical, &readings);
    struct list list = {&readings, details, 0};
    add_rows(&list, light, speed_of_light);
    add(&list, light, "L1 while active",
        km_read_form(&readings, KM_Q_BUSY + KM_BUSY_L1, KM_FORM_ACTIVE_SHARE), KM_UNIT_PERCENT,
        "The same, over only the cycles in which an SM had work");
    add(&list, light, "SMs active", readings.active_share, KM_UNIT_PERCENT,
        "The share of the kernel's time in which the average SM had work");
    add_breakdown(&list, "SM breakdown", KM_BUSY_SM);
    add_breakdown(&list, "Memory breakdown", KM_BUSY_MEMORY);
    add_rows(&list, "Pipes", pipes);
    add_rows(&list, "Traffic", traffic);
    add_rows(&list, "Access patterns", patterns);
    add_rows(&list, "Links", links);
    add_rows(&list, "Scheduler", scheduler);
    add_stalls(&list);
    add_rows(&list, mix, instructions);
    add_opcodes(&list, mix);
    add_launch(&list, kernel);
    return list.count;
}
