#include "model/device.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/memory.h"
#include "support/units.h"

#define FIELD(member) offsetof(struct km_device, member), sizeof(((struct km_device *)0)->member)
#define TEXT(name, member) "device", name, name, KM_KEY_TEXT, FIELD(member), 0, 0, 1
#define LIMIT(name, member, max) "limits", name, name, KM_KEY_INT, FIELD(limits.member), 1, max, 1
#define TIMING(member, min, max)                                                                   \
    "timing", #member, #member, KM_KEY_NUMBER, FIELD(pace.member), min, max, 1
#define RATE(name, precision)                                                                      \
    "flops_per_cycle", name, name "_flops_per_cycle", KM_KEY_NUMBER,                               \
        FIELD(flops_per_cycle[precision]), 1, 1e6, 1

const struct km_device_key km_device_keys[] = {
    {TEXT("id", id)},
    {TEXT("name", name)},
    {TEXT("aliases", aliases)},
    {"device", "shared_name", "shared_name", KM_KEY_FLAG, FIELD(shared_name), 0, 0, 1},
    {TEXT("chip", chip)},
    {"device", "compute_capability", "compute_capability", KM_KEY_CAPABILITY,
     FIELD(compute_capability), 0, 0, 1},
    {"device", "sm_count", "sm_count", KM_KEY_INT, FIELD(sm_count), 1, 4096, 1},
    {"device", "cluster_groups", "cluster_groups", KM_KEY_LIST, FIELD(cluster_groups), 1, 4096, 1},
    {TEXT("mig_profiles", mig_profiles)},
    {"device", "clock_mhz", "sm_hz", KM_KEY_NUMBER, FIELD(sm_hz), 50, 1e4, 1e6},
    {"device", "tensor_clock_mhz", "tensor_hz", KM_KEY_NUMBER, FIELD(tensor_hz), 50, 1e4, 1e6},
    {TEXT("source", source)},
    {TEXT("unconfirmed", unconfirmed)},
    {TEXT("note", note)},

    {"memory", "bandwidth_gbs", "dram_bandwidth", KM_KEY_NUMBER, FIELD(dram_bandwidth), 10, 1e5,
     1e9},
    {"memory", "clock_mhz", "dram_hz", KM_KEY_NUMBER, FIELD(dram_hz), 50, 5e4, 1e6},
    {"memory", "bus_bits", "bus_bits", KM_KEY_INT, FIELD(bus_bits), 16, 65536, 1},
    {"memory", "size_gib", "memory_bytes", KM_KEY_NUMBER, FIELD(memory_bytes), 0.25, 16384, 0x1p30},
    {"memory", "l2_mib", "l2_bytes", KM_KEY_NUMBER, FIELD(l2_bytes), 0.125, 4096, 0x1p20},
    {"memory", "l1_bytes_per_cycle", "l1_bytes_per_cycle", KM_KEY_NUMBER, FIELD(l1_bytes_per_cycle),
     8, 4096, 1},
    {"memory", "l2_slice_kib", "l2_slice_bytes", KM_KEY_NUMBER, FIELD(l2_slice_bytes), 16, 65536,
     1024},
    {"memory", "l2_bytes_per_cycle", "l2_bytes_per_cycle", KM_KEY_NUMBER, FIELD(l2_bytes_per_cycle),
     8, 4096, 1},
    {"memory", "inband_ecc", "inband_ecc", KM_KEY_FLAG, FIELD(inband_ecc), 0, 0, 1},
    {"memory", "integrated", "integrated", KM_KEY_FLAG, FIELD(integrated), 0, 0, 1},

    {RATE("fp64", KM_FP64)},
    {RATE("fp32", KM_FP32)},
    {RATE("fp16", KM_FP16)},
    {RATE("tensor_fp64", KM_TENSOR_FP64)},
    {RATE("tensor_tf32", KM_TENSOR_TF32)},
    {RATE("tensor_fp16", KM_TENSOR_FP16)},
    {RATE("tensor_fp16_acc16", KM_TENSOR_FP16_ACC16)},
    {RATE("tensor_bf16", KM_TENSOR_BF16)},
    {RATE("tensor_fp8", KM_TENSOR_FP8)},
    {RATE("tensor_fp8_acc16", KM_TENSOR_FP8_ACC16)},
    {RATE("tensor_fp4", KM_TENSOR_FP4)},
    {RATE("tensor_int8", KM_TENSOR_INT8)},
    {RATE("tensor_fp8_scaled", KM_TENSOR_FP8_SCALED)},

    {LIMIT("warps_per_sm", warps, 1024)},
    {LIMIT("blocks_per_sm", blocks, 1024)},
    {LIMIT("barriers_per_sm", barriers, 4096)},
    {LIMIT("registers_per_sm", registers, 1 << 22)},
    {LIMIT("registers_per_block", registers_per_block, 1 << 22)},
    {LIMIT("sub_partitions", sub_partitions, 64)},
    {LIMIT("shared_bytes_per_sm", shared_bytes, 1 << 22)},
    {LIMIT("shared_bytes_per_block", shared_bytes_per_block, 1 << 22)},
    {LIMIT("shared_reserved_bytes", shared_reserved_bytes, 1 << 16)},
    {LIMIT("shared_unit_bytes", shared_unit_bytes, 1 << 16)},
    {"limits", "shared_configs_kib", "shared_configs_kib", KM_KEY_LIST,
     FIELD(limits.shared_configs_kib), 0, 4096, 1},
    {LIMIT("cluster_blocks", cluster_blocks, 1024)},
    {LIMIT("tmem_columns", tmem_columns, 1 << 16)},
    {LIMIT("virtual_resources", virtual_resources, 1 << 16)},

    {"counters", "hfma_loads_constants", "hfma_loads_constants", KM_KEY_FLAG, FIELD(hfma_constants),
     0, 0, 1},
    {"counters", "flops_per_tensor_instruction", "flops_per_tensor_instruction", KM_KEY_NUMBER,
     FIELD(tensor_flops_per_instruction), 1, 1e9, 1},

    {TIMING(launch_cycles, 1, 1e6)},
    {TIMING(block_cycles, 1, 1e6)},
    {TIMING(dram_share, 0.05, 1)},
    {TIMING(fp32_product_share, 0.05, 1)},
    {TIMING(tensor_product_share, 0.05, 1)},

    {"calibration", "launch_us", "launch_seconds", KM_KEY_NUMBER, FIELD(calibration.launch_seconds),
     0, 1e6, 1e-6},
    {"calibration", "warps", "calibration_warps", KM_KEY_LIST, FIELD(calibration.warps), 1, 1024,
     1},
    {"calibration", "dram_gbs", "calibration_dram_gbs", KM_KEY_LIST, FIELD(calibration.dram_gbs), 0,
     1e5, 1},
    {0},
};

struct naming {
    const char *name, *title;
    const char *aliases[5]; /* ends with NULL */
};

/* A type that only tensor cores have needs no "tensor_". BF16 means theirs too, as in a GEMM. */
static const struct naming precisions[KM_PRECISIONS] = {
    {"fp64", "FP64", {"double", "float64", "f64"}},
    {"fp32", "FP32", {"float", "single", "float32", "f32"}},
    {"fp16", "FP16", {"half", "float16", "f16"}},
    {"tensor_fp64", "Tensor FP64"},
    {"tensor_tf32", "Tensor TF32", {"tf32"}},
    {"tensor_fp16", "Tensor FP16"},
    {"tensor_fp16_acc16", "Tensor FP16 (acc. FP16)"},
    {"tensor_bf16", "Tensor BF16", {"bf16", "bfloat16"}},
    {"tensor_fp8", "Tensor FP8", {"fp8", "float8", "e4m3", "e5m2"}},
    {"tensor_fp8_acc16", "Tensor FP8 (acc. FP16)"},
    {"tensor_fp4", "Tensor FP4", {"fp4", "nvfp4", "mxfp4"}},
    {"tensor_int8", "Tensor INT8", {"int8"}},
    {"tensor_fp8_scaled", "Tensor FP8 (block-scaled)", {"mxfp8", "mxfp6"}},
};

static const struct naming levels[KM_LEVELS] = {{"dram", "DRAM"}, {"l2", "L2"}, {"l1", "L1"}};

static const char *field_of(const struct km_device *device, const struct km_device_key *key)
{
    return (const char *)device + key->offset;
}

bool km_device_has(const struct km_device *device, const struct km_device_key *key)
{
    static const char zeros[sizeof(struct km_list)];
    return memcmp(field_of(device, key), zeros, key->type == KM_KEY_TEXT ? 1 : key->size) != 0;
}

static bool has_ceiling(const struct km_calibration *calibration, const struct km_ceiling *ceiling)
{
    for (int i = 0; i < calibration->ceiling_count; i++)
        if (strcmp(calibration->ceilings[i].name, ceiling->name) == 0 &&
            strcmp(calibration->ceilings[i].of, ceiling->of) == 0)
            return true;
    return false;
}

void km_device_fill(struct km_device *device, const struct km_device *other)
{
    for (const struct km_device_key *key = km_device_keys; key->name; key++)
        if (!km_device_has(device, key))
            memcpy((char *)device + key->offset, field_of(other, key), key->size);

    struct km_calibration *own = &device->calibration;
    for (int i = 0; i < other->calibration.ceiling_count; i++)
        if (own->ceiling_count < (int)KM_COUNT(own->ceilings) &&
            !has_ceiling(own, &other->calibration.ceilings[i]))
            own->ceilings[own->ceiling_count++] = other->calibration.ceilings[i];
}

bool km_device_equal(const struct km_device *a, const struct km_device *b)
{
    for (const struct km_device_key *key = km_device_keys; key->name; key++) {
        const char *ours = field_of(a, key);
        const char *theirs = field_of(b, key);
        const int order =
            key->type == KM_KEY_TEXT ? strcmp(ours, theirs) : memcmp(ours, theirs, key->size);
        if (order != 0 && key->offset != offsetof(struct km_device, memory_bytes))
            return false;
    }
    bool same = a->calibration.ceiling_count == b->calibration.ceiling_count;
    for (int i = 0; same && i < a->calibration.ceiling_count; i++)
        same = a->calibration.ceilings[i].value == b->calibration.ceilings[i].value;
    return same;
}

double km_device_bus_bytes(const struct km_device *device)
{
    return device->integrated ? 0 : 2.0 * device->bus_bits / 8;
}

double km_device_bus_bandwidth(const struct km_device *device)
{
    return km_device_bus_bytes(device) * device->dram_hz;
}

double km_device_l2_bytes(const struct km_device *device)
{
    const double slices =
        device->l2_slice_bytes > 0 ? device->l2_bytes / device->l2_slice_bytes : 0;
    return round(slices) * device->l2_bytes_per_cycle;
}

bool km_device_has_limits(const struct km_device *device)
{
    const struct km_limits *sm = &device->limits;
    const int unit = sm->shared_unit_bytes;
    return sm->warps && sm->blocks && sm->registers && sm->registers_per_block &&
           sm->sub_partitions && sm->shared_bytes_per_block && unit && !(unit & (unit - 1)) &&
           sm->shared_bytes_per_block + sm->shared_reserved_bytes <= sm->shared_bytes;
}

static bool is_ascending(const struct km_list *list)
{
    for (int i = 1; i < list->count; i++)
        if (list->values[i] <= list->values[i - 1])
            return false;
    return true;
}

bool km_device_check(const struct km_device *device, struct km_error *error)
{
    const struct km_calibration *calibration = &device->calibration;
    if (device->limits.warps && !km_device_has_limits(device))
        return km_fail(
            error,
            "its limits must all be given, with a shared_unit_bytes that is a power of two, and a "
            "shared_bytes_per_block that fits shared_bytes_per_sm beside the reserved bytes");
    if (!is_ascending(&device->limits.shared_configs_kib))
        return km_fail(error, "shared_configs_kib must ascend");
    if (!is_ascending(&calibration->warps) ||
        calibration->warps.count != calibration->dram_gbs.count)
        return km_fail(error, "a calibration's warps must ascend, with one dram_gbs for each");
    for (int i = 0; i < calibration->ceiling_count; i++) {
        const struct km_ceiling *ceiling = &calibration->ceilings[i];
        const bool named = km_precision_find(ceiling->of) >= 0 || km_level_find(ceiling->of) >= 0;
        if (!*ceiling->name || !named || !(ceiling->value > 0))
            return km_fail(error, "ceiling %d needs all of name, of and value", i + 1);
    }
    return true;
}

const char *km_device_title(const struct km_device *device)
{
    if (*device->name)
        return device->name;
    return *device->id ? device->id : "unknown GPU";
}

const char *km_device_id(const struct km_device *device)
{
    return *device->id ? device->id : km_device_title(device);
}

int km_capability_parse(const char *text)
{
    static const char *const prefixes[] = {"sm_", "sm-", "sm", "compute_", "cc", ""};
    size_t i = 0;
    while (strncasecmp(text, prefixes[i], strlen(prefixes[i])) != 0)
        i++;
    text += strlen(prefixes[i]);
    if (!isdigit((unsigned char)*text) || strspn(text, "0123456789") > 3)
        return 0;
    char *end;
    long number = strtol(text, &end, 10);
    if (end[0] == '.' && isdigit((unsigned char)end[1])) {
        number = 10 * number + (end[1] - '0');
        end += 2;
    }
    end += *end == 'a' || *end == 'f';
    return *end || number < 10 || number > 999 ? 0 : (int)number;
}

const char *km_precision_name(enum km_precision precision)
{
    return precisions[precision].name;
}

const char *km_precision_title(enum km_precision precision)
{
    return precisions[precision].title;
}

const char *km_level_name(enum km_level level)
{
    return levels[level].name;
}

const char *km_level_title(enum km_level level)
{
    return levels[level].title;
}

int km_precision_find(const char *name)
{
    for (int found = 0; found < KM_PRECISIONS; found++) {
        if (strcasecmp(name, precisions[found].name) == 0)
            return found;
        for (const char *const *alias = precisions[found].aliases; *alias; alias++)
            if (strcasecmp(name, *alias) == 0)
                return found;
    }
    return -1;
}

int km_level_find(const char *name)
{
    int found = KM_LEVELS - 1;
    while (found >= 0 && strcasecmp(name, levels[found].name) != 0)
        found--;
    return found;
}

bool km_level_parse(const char *text, int *level, struct km_error *error)
{
    const char *names[KM_LEVELS + 1] = {NULL};
    for (int i = 0; i < KM_LEVELS; i++)
        names[i] = levels[i].name;
    return km_parse_choice(text, names, level, error);
}

bool km_precision_parse(const char *text, int *precision, struct km_error *error)
{
    const char *names[KM_PRECISIONS + 1] = {NULL};
    for (int i = 0; i < KM_PRECISIONS; i++)
        names[i] = precisions[i].name;
    *precision = km_precision_find(text);
    return *precision >= 0 || km_parse_choice(text, names, precision, error);
}
