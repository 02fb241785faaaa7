#include "formats/occ/kernel.h"

#include <limits.h>

#include "model/unknown.h"

/* The ints of a launch and of compiled code. Each table ends with a NULL name. */
struct int_field {
    const char *name;
    size_t offset;
    int absent; /* the value that null stands for */
};

static const struct int_field launch_ints[] = {
    {"registers", offsetof(struct km_launch, registers), KM_UNKNOWN},
    {"static_shared", offsetof(struct km_launch, static_shared), KM_UNKNOWN},
    {"dynamic_shared", offsetof(struct km_launch, dynamic_shared), KM_UNKNOWN},
    {"shared_error", offsetof(struct km_launch, shared_error), 0},
    {"barriers", offsetof(struct km_launch, barriers), KM_UNKNOWN},
    {"carveout_percent", offsetof(struct km_launch, carveout), KM_UNKNOWN},
    {"virtual_resources", offsetof(struct km_launch, virtual_resources), 0},
    {"sm_count", offsetof(struct km_launch, sm_count), 0},
    {"shared_config", offsetof(struct km_launch, shared_config), KM_UNKNOWN},
    {0}};

static const struct int_field code_ints[] = {
    {"architecture", offsetof(struct km_code, architecture), 0},
    {"stack_bytes", offsetof(struct km_code, stack_bytes), KM_UNKNOWN},
    {"spill_bytes", offsetof(struct km_code, spill_bytes), KM_UNKNOWN},
    {"max_threads", offsetof(struct km_code, max_threads), 0},
    {0}};

static void write_ints(struct km_json *json, const struct int_field *field, const void *record)
{
    for (; field->name; field++) {
        const int value = *(const int *)((const char *)record + field->offset);
        km_json_count(json, field->name, value == field->absent ? KM_UNKNOWN : value);
    }
}

static void write_dimensions(struct km_json *json, const char *key, const int dimensions[3])
{
    if (dimensions[0])
        km_occ_write_ints(json, key, dimensions, 3);
    else
        km_json_text(json, key, NULL);
}

void km_occ_write_launch(struct km_json *json, const struct km_kernel *kernel)
{
    km_json_object(json, "launch");
    write_dimensions(json, "grid", kernel->launch.grid);
    write_dimensions(json, "block", kernel->launch.block);
    write_dimensions(json, "cluster", kernel->launch.cluster);
    write_ints(json, launch_ints, &kernel->launch);
    km_json_count(json, "tmem_columns",
                  kernel->launch.tmem_columns ? kernel->launch.tmem_columns : KM_UNKNOWN);
    km_json_flag(json, "tmem_unknown", kernel->launch.tmem_columns == KM_UNKNOWN);
    km_json_flag(json, "block_assumed", kernel->block_assumed);
    km_json_flag(json, "registers_assumed", kernel->registers_assumed);
    km_json_end_object(json);
    const struct km_code *code = kernel->code;
    if (!code)
        return;
    km_json_object(json, "code");
    write_ints(json, code_ints, code);
    km_json_text(json, "suffix", code->suffix ? (char[]){code->suffix, 0} : NULL);
    km_json_flag(json, "ptx_only", code->ptx_only);
    km_json_flag(json, "from_ptx", code->from_ptx);
    km_json_flag(json, "fixed_block", code->fixed_block);
    km_json_flag(json, "debug", code->debug);
    km_json_flag(json, "provisional", code->provisional);
    km_json_flag(json, "dynamic_shared", code->dynamic_shared);
    km_json_flag(json, "triton", code->triton);
    km_json_text(json, "variant", code->variant);
    km_json_text(json, "refusal", code->refusal);
    km_json_end_object(json);
}

static void write_counts(struct km_json *json, const char *key, const struct km_counts *counts)
{
    if (!counts)
        return;
    km_json_object(json, key);
    km_json_number(json, "flops", counts->flops);
    km_json_text(json, "precision", km_precision_name(counts->precision));
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        km_json_number(json, km_level_name(level), counts->bytes[level]);
    km_json_end_object(json);
}

void km_occ_write_kernel(struct km_json *json, const struct km_kernel *kernel,
                         const struct km_counts *declared)
{
    km_json_count(json, "device", kernel->device);
    km_json_count(json, "source", kernel->source);
    km_json_count(json, "rank", kernel->rank);
    km_json_number(json, "launches", (double)kernel->launches);
    km_occ_write_launch(json, kernel);
    write_counts(json, "typed", kernel->typed);
    write_counts(json, "paper", declared);
    if (!kernel->summary.launches)
        return;
    km_json_object(json, "summarised");
    km_json_number(json, "launches", (double)kernel->summary.launches);
    km_json_number(json, "total", kernel->summary.total);
    km_json_number(json, "min", kernel->summary.min);
    km_json_number(json, "max", kernel->summary.max);
    km_json_end_object(json);
}

static void read_fields(struct km_occ_reader *reader, const struct km_node *object,
                        const struct int_field *field, void *record)
{
    for (; field->name; field++)
        *(int *)((char *)record + field->offset) =
            km_occ_whole(reader, object, field->name, INT_MAX, field->absent);
}

static void read_dimensions(struct km_occ_reader *reader, const struct km_node *object,
                            const char *key, int dimensions[3])
{
    if (km_occ_ints(reader, object, key, dimensions, 3, INT_MAX) &&
        !km_known(km_volume(dimensions)))
        km_occ_reject(reader, key, "three numbers above 0");
}

static const struct km_code *read_code(struct km_occ_reader *reader, const struct km_node *object)
{
    if (!object)
        return NULL;
    struct km_code *code = km_arena_alloc(&reader->profile->arena, 1, sizeof *code);
    const char *suffix = km_occ_text(reader, object, "suffix");
    read_fields(reader, object, code_ints, code);
    if (suffix && (*suffix == 'a' || *suffix == 'f'))
        code->suffix = *suffix;
    code->ptx_only = km_occ_flag(reader, object, "ptx_only");
    code->from_ptx = km_occ_flag(reader, object, "from_ptx");
    code->fixed_block = km_occ_flag(reader, object, "fixed_block");
    code->debug = km_occ_flag(reader, object, "debug");
    code->provisional = km_occ_flag(reader, object, "provisional");
    code->dynamic_shared = km_occ_flag(reader, object, "dynamic_shared");
    code->triton = km_occ_flag(reader, object, "triton");
    code->variant = km_profile_text(reader->profile, km_occ_text(reader, object, "variant"));
    code->refusal = km_profile_text(reader->profile, km_occ_text(reader, object, "refusal"));
    return code;
}

static const struct km_counts *read_counts(struct km_occ_reader *reader,
                                           const struct km_node *object)
{
    if (!object)
        return NULL;
    struct km_counts *counts = km_arena_alloc(&reader->profile->arena, 1, sizeof *counts);
    const char *name = km_occ_text(reader, object, "precision");
    const int precision = name ? km_precision_find(name) : KM_FP32;
    if (precision < 0)
        km_occ_reject(reader, "precision", "a precision such as \"fp32\"");
    counts->precision = precision < 0 ? KM_FP32 : (enum km_precision)precision;
    counts->flops = km_occ_number(reader, object, "flops");
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        counts->bytes[level] = km_occ_number(reader, object, km_level_name(level));
    return counts;
}

void km_occ_read_launch(struct km_occ_reader *reader, const struct km_node *object,
                        struct km_kernel *kernel)
{
    const struct km_node *launch = km_occ_member(reader, object, "launch", KM_NODE_OBJECT);
    read_dimensions(reader, launch, "grid", kernel->launch.grid);
    read_dimensions(reader, launch, "block", kernel->launch.block);
    read_dimensions(reader, launch, "cluster", kernel->launch.cluster);
    read_fields(reader, launch, launch_ints, &kernel->launch);
    kernel->launch.tmem_columns =
        km_occ_whole(reader, launch, "tmem_columns", INT_MAX,
                     km_occ_flag(reader, launch, "tmem_unknown") ? KM_UNKNOWN : 0);
    kernel->block_assumed = km_occ_flag(reader, launch, "block_assumed");
    kernel->registers_assumed = km_occ_flag(reader, launch, "registers_assumed");
    kernel->code = read_code(reader, km_occ_member(reader, object, "code", KM_NODE_OBJECT));
}

struct km_kernel *km_occ_read_kernel(struct km_occ_reader *reader, const struct km_node *object,
                                     const char *(*name_of)(struct km_occ_reader *,
                                                            const struct km_node *, const char *))
{
    struct km_record record = km_blank_record();
    record.name = name_of(reader, object, "name");
    record.process = name_of(reader, object, "process");
    record.range = name_of(reader, object, "range");
    record.rank = km_occ_whole(reader, object, "rank", INT_MAX, KM_UNKNOWN);
    record.device = km_occ_device(reader, object);
    if (!record.name)
        km_occ_reject(reader, "name", "given");

    struct km_kernel *kernel = km_profile_add_kernel(reader->profile, &record);
    kernel->mangled = km_profile_text(reader->profile, name_of(reader, object, "mangled"));
    kernel->source = km_occ_source(reader, object);
    kernel->launches = km_occ_count(reader, object, "launches");
    km_occ_read_launch(reader, object, kernel);
    kernel->typed = read_counts(reader, km_occ_member(reader, object, "typed", KM_NODE_OBJECT));
    kernel->noted = read_counts(reader, km_occ_member(reader, object, "paper", KM_NODE_OBJECT));
    const struct km_node *summary = km_occ_member(reader, object, "summarised", KM_NODE_OBJECT);
    if (summary)
        kernel->summary = (struct km_summary){
            km_occ_count(reader, summary, "launches"), km_occ_number(reader, summary, "total"),
            km_occ_number(reader, summary, "min"), km_occ_number(reader, summary, "max")};
    return kernel;
}

void km_occ_add_duration(struct km_occ_reader *reader, struct km_kernel *kernel, double ns)
{
    if (!(ns >= 0 && ns < 1e18))
        km_occ_reject(reader, "durations_ns", "a list of times");
    *KM_APPEND(kernel->durations_ns, kernel->duration_count) = ns;
}
