/* The table of options, and the parsers of those that describe a launch. */
#include "cli/options.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/message.h"
#include "support/text.h"
#include "support/units.h"

/* Leaves "16x16" of "dim3(16, 16)", "[16, 16]", "16*16" and their like. */
static void tidy_dimensions(const char *text, char *tidy, size_t capacity)
{
    size_t used = 0;
    text += km_text_starts(text, "dim3") ? 4 : 0;
    for (; *text && used + 1 < capacity; text++) {
        const bool times = km_text_starts(text, "×");
        const bool spaces_digits =
            used && isdigit((unsigned char)tidy[used - 1]) && isdigit((unsigned char)text[1]);
        if (times || *text == '*')
            tidy[used++] = 'x';
        else if (!strchr("()[]{} ", *text) || (*text == ' ' && spaces_digits))
            tidy[used++] = *text;
        text += times;
    }
    tidy[used] = '\0';
}

/* "256", "16x16" or "16,16". */
static bool parse_dimensions(const struct option_spec *spec, const char *text, void *field,
                             struct km_error *error)
{
    struct km_override *setting = field;
    int *dimensions = setting->dimensions;
    *setting = (struct km_override){.given = true};
    char copy[64];
    char tidy[sizeof copy];
    const bool bracketed = strpbrk(text, "([{");
    tidy_dimensions(text, tidy, sizeof tidy);
    text = tidy;
    km_text_copy(copy, sizeof copy, text);
    char *rest = copy;
    for (int axis = 0; axis < 3; axis++) {
        const char *part = rest ? strsep(&rest, "xX,") : "1";
        if (axis && *part == '0' && part[1] && text[part - copy - 1] == ',')
            return km_fail(error, "\"%s\" looks like one number; write it without commas", text);
        if (!km_parse_int(part, 1, spec->max, &dimensions[axis], error))
            return false;
    }
    const char *comma = strrchr(text, ',');
    if (!rest && !bracketed && comma && strlen(comma) == 4 && dimensions[0] < 1000 &&
        dimensions[0] != dimensions[1])
        tell("taking --%s %s to be dimensions, not one number", spec->name, text);
    return !rest || km_fail(error, "\"%s\" has more than three dimensions", text);
}

typedef bool value_parser(const struct option_spec *spec, const char *text, int *value,
                          struct km_error *error);

static bool parse_whole(const struct option_spec *spec, const char *text, int *value,
                        struct km_error *error)
{
    return km_parse_int(text, spec->min, spec->max, value, error);
}

static bool parse_bytes(const struct option_spec *spec, const char *text, int *value,
                        struct km_error *error)
{
    double bytes;
    if (!strpbrk(text, "kKMbB"))
        return parse_whole(spec, text, value, error);
    if (!km_parse_quantity(text, KM_UNIT_CAPACITY, &bytes, error))
        return false;
    if (bytes != floor(bytes) || bytes > spec->max)
        return km_fail(error, "%s is not a whole number of bytes up to %d", text, spec->max);
    *value = (int)bytes;
    return true;
}

/* "A" or "A..B[:STEP]". */
static bool parse_setting(const struct option_spec *spec, const char *text, value_parser *parse,
                          int usual_step, struct km_override *setting, struct km_error *error)
{
    char copy[96];
    km_text_copy(copy, sizeof copy, text);
    char *last = strstr(copy, "..");
    struct km_sweep *values = &setting->values;
    *setting = (struct km_override){.given = true};
    if (!last)
        return parse(spec, copy, &values->first, error) && parse(spec, copy, &values->last, error);
    char *step = strchr(last, ':');
    *last = '\0';
    if (step)
        *step++ = '\0';
    values->step = usual_step;
    if (!parse(spec, copy, &values->first, error) || !parse(spec, last + 2, &values->last, error) ||
        (step && !parse(spec, step, &values->step, error)))
        return false;
    return (values->first <= values->last && values->step > 0) ||
           km_fail(error, "\"%s\" does not ascend; write a sweep as LOW..HIGH:STEP", text);
}

static bool parse_block(const struct option_spec *spec, const char *text, void *field,
                        struct km_error *error)
{
    struct km_override *block = field;
    if (strstr(text, ".."))
        return parse_setting(spec, text, parse_whole, KM_WARP_THREADS, block, error);
    if (!parse_dimensions(spec, text, block, error))
        return false;
    block->values.first = block->values.last = (int)fmin(km_volume(block->dimensions), spec->max);
    return true;
}

static bool parse_registers(const struct option_spec *spec, const char *text, void *field,
                            struct km_error *error)
{
    return parse_setting(spec, text, parse_whole, 8, field, error);
}

static bool parse_shared(const struct option_spec *spec, const char *text, void *field,
                         struct km_error *error)
{
    return parse_setting(spec, text, parse_bytes, 1024, field, error);
}

static bool parse_single(const struct option_spec *spec, const char *text, void *field,
                         struct km_error *error)
{
    struct km_override *setting = field;
    setting->given = true;
    return parse_whole(spec, text, &setting->values.first, error);
}

static bool parse_carveout(const struct option_spec *spec, const char *text, void *field,
                           struct km_error *error)
{
    struct optional_ratio share = {0};
    const bool parsed = parse_percent(spec, text, &share, error);
    *(struct km_override *)field =
        (struct km_override){true, {parsed ? (int)round(100 * share.value) : 0}};
    return parsed;
}

static bool parse_raw(const struct option_spec *spec, const char *text, void *field,
                      struct km_error *error)
{
    (void)spec, (void)error;
    *(const char **)field = text ? text : "";
    return true;
}

static bool parse_folders(const struct option_spec *spec, const char *text, void *field,
                          struct km_error *error)
{
    struct stat status;
    return (stat(text, &status) == 0 && S_ISDIR(status.st_mode))
               ? parse_texts(spec, text, field, error)
               : km_fail(error, "%s is not a folder", text);
}

/* "1410", "1410MHz" or "1.41GHz". */
static bool parse_clock(const struct option_spec *spec, const char *text, void *field,
                        struct km_error *error)
{
    char number[32];
    const size_t digits = strspn(text, "0123456789.");
    const char *unit = text + digits + strspn(text + digits, " ");
    const double scale = !*unit || !strcasecmp(unit, "MHz") ? 1
                         : !strcasecmp(unit, "GHz")         ? 1e3
                                                            : 0;
    double value = 0;
    snprintf(number, sizeof number, "%.*s", (int)digits, text);
    if (!km_parse_number(number, &value, error) || value * scale < spec->min ||
        value * scale > spec->max)
        return km_fail(error,
                       "\"%s\" is not a clock from %d to %d MHz; write it as 1410 or 1.41GHz", text,
                       spec->min, spec->max);
    *(double *)field = value * scale * 1e6;
    return true;
}

#define INPUT(member) offsetof(struct input_options, member)
static const struct option_spec input_specs[] = {
    {"device", "D",
     "The GPU: a product (t4, \"RTX 4090\"), an architecture (sm_86, 8.6) or an INI file; "
     "repeatable. Default: the input's GPU, or else this machine's, or else the common ones",
     parse_texts, INPUT(devices)},
    {"kernel", "PATTERN",
     "Only kernels whose name holds this text, or matches regex:...; repeatable", parse_texts,
     INPUT(kernels)},
    {"process", "PATTERN", "Only kernels of these processes, or of the rank with this number",
     parse_text, INPUT(process)},
    {"range", "PATTERN", "Only kernels launched inside these NVTX ranges or annotations",
     parse_text, INPUT(range)},
    {"rules", "FILE.ini",
     "Read your own metrics, findings, gates and operators from this file; repeatable", parse_texts,
     INPUT(rules)},
    {"rename", "OLD=NEW", "Show a kernel, or the run in a file, under another name; repeatable",
     parse_texts, INPUT(renames)},
    {0}};

#define LAUNCH(member) offsetof(struct launch_options, member)
static const struct option_spec launch_specs[] = {
    {"block", "THREADS",
     "The block size: 256, 16x16, or a sweep such as 32..1024:32. Default: the kernel's "
     "__launch_bounds__, or else the best size",
     parse_block, LAUNCH(set[KM_SET_BLOCK]), 1, 1 << 20},
    {"regs", "N", "Registers per thread, or a sweep such as 32..128:8", parse_registers,
     LAUNCH(set[KM_SET_REGISTERS]), 1, KM_MAX_THREAD_REGISTERS},
    {"smem", "BYTES",
     "A block's static plus dynamic shared memory (49152 or 48K), or a sweep such as 0..48K:4K",
     parse_shared, LAUNCH(set[KM_SET_SHARED]), 0, 1 << 30},
    {"dynamic-smem", "BYTES",
     "Dynamic shared memory alone, which is added to the static size that a file gives. Use it in "
     "place of --smem",
     parse_shared, LAUNCH(set[KM_SET_DYNAMIC_SHARED]), 0, 1 << 30},
    {"grid", "BLOCKS",
     "The grid size, such as 4096 or 64x64. Also shows the waves and the occupancy to expect",
     parse_dimensions, LAUNCH(set[KM_SET_GRID]), 1, INT_MAX},
    {"cluster", "BLOCKS",
     "The cluster size, such as 2 or 2x2. Also shows how many clusters the GPU holds at once",
     parse_dimensions, LAUNCH(set[KM_SET_CLUSTER]), 1, 1024},
    {"barriers", "N", "Barriers per block (default 1)", parse_single, LAUNCH(set[KM_SET_BARRIERS]),
     0, KM_MAX_BLOCK_BARRIERS},
    {"tmem", "COLUMNS", "Tensor memory per block, on GPUs that have it", parse_single,
     LAUNCH(set[KM_SET_TMEM]), 0, 1 << 20},
    {"carveout", "PERCENT",
     "The share of an SM's memory that you prefer as shared memory. Default: the largest",
     parse_carveout, LAUNCH(set[KM_SET_CARVEOUT]), 0, 100},
    {0}};

static const char *const orders[] = {"auto",   "occupancy", "registers", "shared",
                                     "spills", "name",      "input",     NULL};
static const struct option_spec advice_specs[] = {
    {"blocks-per-sm", "N",
     "Show the most registers and dynamic shared memory that leave room for N blocks per SM",
     parse_int, LAUNCH(blocks_per_sm), 1, 1024},
    {"min-occupancy", "PERCENT", "Exit with 1 unless every kernel is known to reach this occupancy",
     parse_percent, LAUNCH(min_occupancy), 0, 100},
    {"recompile", NULL,
     "Compile each kernel's PTX at the register caps that gain a block, and show the spills that "
     "each causes",
     parse_switch, LAUNCH(recompile)},
    {"sort", "BY",
     "Order the rows by occupancy, registers, shared, spills, name or input. Default for a long "
     "table: the lowest occupancy first",
     parse_choice, LAUNCH(order), .choices = orders},
    {"failures", NULL, "List only the launches that cannot run or that miss --min-occupancy",
     parse_switch, LAUNCH(only_failures)},
    {"explain", NULL, "Show the arithmetic behind each limit", parse_switch, LAUNCH(explain)},
    {0}};

/* These are placed in the whole of `struct options`. */
#define ANYWHERE(member) offsetof(struct options, member)
static const struct option_spec predict_specs[] = {
    {"from", "D",
     "The GPU that was measured, if the input does not say. In this command, --device is the GPU "
     "to predict for",
     parse_texts, ANYWHERE(predict.from)},
    {"clock", "MHZ",
     "The target's SM clock. Default: its nominal boost clock, or the measured one if only the "
     "launch or the memory clock changes",
     parse_clock, ANYWHERE(predict.sm_hz), 50, 10000},
    {"memory-clock", "MHZ", "The target's memory clock, as nvidia-smi gives it", parse_clock,
     ANYWHERE(predict.dram_hz), 50, 50000},
    {"block", "THREADS", "Another block size for the same threads, or a sweep such as 64..512:64",
     parse_block, ANYWHERE(launch.set[KM_SET_BLOCK]), 1, 1 << 20},
    {"regs", "N", "Another number of registers per thread, or a sweep", parse_registers,
     ANYWHERE(launch.set[KM_SET_REGISTERS]), 1, KM_MAX_THREAD_REGISTERS},
    {"smem", "BYTES", "Another size of a block's static plus dynamic shared memory, or a sweep",
     parse_shared, ANYWHERE(launch.set[KM_SET_SHARED]), 0, 1 << 30},
    {"dynamic-smem", "BYTES", "Another size of the dynamic part alone. Use it in place of --smem",
     parse_shared, ANYWHERE(launch.set[KM_SET_DYNAMIC_SHARED]), 0, 1 << 30},
    {"explain", NULL, "Show the parts of each kernel's time, as measured and as predicted",
     parse_switch, ANYWHERE(launch.explain)},
    {0}};

static const struct option_spec count_specs[] = {
    {"point", "NAME:COUNTS",
     "Describe a kernel that has no profile: flops=F,bytes=B,time=T for one launch, and optionally "
     "precision=P, l2=B, l1=B, device=D; repeatable",
     parse_texts, offsetof(struct count_options, points)},
    {"expect", "KERNEL:COUNTS",
     "Declare the work of one launch of a measured kernel: flops=F,bytes=B, and optionally "
     "precision=P; repeatable",
     parse_texts, offsetof(struct count_options, expectations)},
    {0}};

static bool parse_grouping(const struct option_spec *spec, const char *text, void *field,
                           struct km_error *error)
{
    struct optional_int *grouping = field;
    grouping->given = true;
    return parse_choice(spec, text, &grouping->value, error);
}

static const struct option_spec any_row_specs[] = {
    {"group", "BY",
     "What gets a row: shape (a kernel and its launch shape), operator, name, base (the name "
     "without template arguments), or entry (a shape in one process and range). Default: shape, "
     "but a trace with tensor shapes shows operators, except in CSV and JSON",
     parse_grouping,
     .choices = (const char *const[]){"shape", "operator", "name", "base", "entry", NULL}},
    {0}};

static const struct option_spec row_specs[] = {
    {"group", "BY",
     "What gets a row: shape (a kernel and its launch shape), or operator (a PyTorch operator and "
     "its inputs)",
     parse_grouping, .choices = (const char *const[]){"shape", "operator", NULL}},
    {0}};

#define REPORT(member) offsetof(struct report_options, member)
static const struct option_spec report_specs[] = {
    {"launches", NULL, "List every launch", parse_switch, REPORT(launches)},
    {"details", NULL, "Add each kernel's counters by section; with --measure, collect them",
     parse_switch, REPORT(details)},
    {"explain", NULL, "As --details, with a line on what each figure means", parse_switch,
     REPORT(explain)},
    {"settings", NULL, "Add how the input was recorded", parse_switch, REPORT(settings)},
    {0}};

#define SOURCE(member) offsetof(struct source_options, member)
static const struct option_spec source_dir_specs[] = {
    {"source-dir", "FOLDER", "Where to find source files that the input does not hold; repeatable",
     parse_folders, SOURCE(folders)},
    {0}};

static const struct option_spec source_specs[] = {
    {"top", "N", "Only the N hottest lines of each kernel (default 10; in CSV and JSON, all)",
     parse_int, SOURCE(top), 1, INT_MAX},
    {"sass", NULL, "List the machine instructions under each line; nvdisasm adds their operands",
     parse_switch, SOURCE(sass)},
    {"innermost", NULL, "Keep inlined code on its own lines, as Nsight Compute does", parse_switch,
     SOURCE(innermost)},
    {0}};

static const struct option_spec diff_specs[] = {
    {"threshold", "PERCENT",
     "Exit with 1 if a kernel is slower by more than this (default 5) and by more than the noise",
     parse_percent, .max = 100000},
    {0}};

static const struct option_spec gpu_specs[] = {
    {"gpu", "N", "The CUDA index of the GPU to query or calibrate (default 0)", parse_int,
     offsetof(struct gpu_options, index), 0, 1023},
    {"save", "FILE.ini",
     "Write the device file here. Default: standard output, or a new file for calibrate",
     parse_text, offsetof(struct gpu_options, save)},
    {0}};

static const char *const formats[] = {"text", "json", "csv", "markdown", "latex", "html", NULL};
static const struct option_spec format_specs[] = {
    {"format", "F", "text, json, csv, markdown, latex or html", parse_choice,
     offsetof(struct output_options, format), .choices = formats},
    {0}};

static const struct option_spec save_specs[] = {
    {"save", "FILE.occ",
     "Save the input and these options in a file that every command opens. A name that ends in "
     ".occ.gz is compressed, and - is standard output",
     parse_text, offsetof(struct output_options, save)},
    {"raw", "[PATTERN]",
     "In JSON, add every duration and metric. In a report, list the metrics that match", parse_raw,
     offsetof(struct output_options, raw)},
    {0}};

/* The parser itself takes all that follows this one. */
static const struct option_spec program_specs[] = {
    {"measure", "PROGRAM [ARG...]",
     "Run the program and measure its kernels. All that follows belongs to the program"},
    {0}};

const struct option_group option_groups[GROUPS] = {
    [GROUP_INPUT] = {"Input", input_specs, ANYWHERE(input)},
    [GROUP_LAUNCH] = {"Launch", launch_specs, ANYWHERE(launch)},
    [GROUP_ADVICE] = {NULL, advice_specs, ANYWHERE(launch)},
    [GROUP_PREDICT] = {"Prediction", predict_specs},
    [GROUP_COUNTS] = {"Declared counts", count_specs, ANYWHERE(counts)},
    [GROUP_ANY_ROWS] = {"Report", any_row_specs, ANYWHERE(grouping)},
    [GROUP_REPORT] = {NULL, report_specs, ANYWHERE(report)},
    [GROUP_ROWS] = {"Rows", row_specs, ANYWHERE(grouping)},
    [GROUP_SOURCE_DIR] = {"Source code", source_dir_specs, ANYWHERE(source)},
    [GROUP_SOURCE] = {NULL, source_specs, ANYWHERE(source)},
    [GROUP_DIFF] = {"Gate", diff_specs, ANYWHERE(threshold)},
    [GROUP_GPU] = {"Device files", gpu_specs, ANYWHERE(gpu)},
    [GROUP_FORMAT] = {"Output", format_specs, ANYWHERE(output)},
    [GROUP_SAVE] = {NULL, save_specs, ANYWHERE(output)},
    [GROUP_CHART] = {"Charts", chart_specs, ANYWHERE(chart)},
    [GROUP_PROGRAM] = {"Live run", program_specs, ANYWHERE(measure)},
    [GROUP_MEASURE] = {"Measuring", measure_specs, ANYWHERE(measure)},
};
