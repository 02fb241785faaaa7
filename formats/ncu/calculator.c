/* The settings that Nsight Compute's occupancy calculator saves: one small JSON object. */
#include "formats/format.h"
#include "formats/json_node.h"
#include "model/device.h"
#include "model/unknown.h"
#include "support/text.h"
#include "support/units.h"

enum { LARGEST_FILE = 1 << 20 };

/* A number may stand bare or in quotes. */
static struct km_shown text_of(const struct km_node *value)
{
    struct km_shown shown = {""};
    if (km_known(km_node_number(value)))
        return km_show_exact(km_node_number(value));
    if (km_node_text(value))
        km_text_copy(shown.text, sizeof shown.text, km_node_text(value));
    return shown;
}

static bool add_launch(const struct km_node *root, struct km_profile *profile,
                       struct km_error *error)
{
    struct km_record record = km_blank_record();
    struct km_launch *launch = &record.launch;
    const struct {
        const char *key;
        int *value;
        int min, max;
        bool required;
    } keys[] = {{"threads_per_block", &launch->block[0], 1, 1 << 20, true},
                {"reg_per_thread", &launch->registers, 0, KM_MAX_THREAD_REGISTERS + 1, true},
                {"smem_per_block", &launch->dynamic_shared, 0, 1 << 30, true},
                {"smem_size_config", &launch->shared_config, 0, 1 << 30, false},
                {"block_barriers", &launch->barriers, 0, KM_MAX_BLOCK_BARRIERS, false}};
    for (size_t i = 0; i < KM_COUNT(keys); i++) {
        const struct km_node *value = km_node_member(root, keys[i].key);
        if (!value && keys[i].required)
            return km_fail(error, "lacks \"%s\"; save it again from the calculator", keys[i].key);
        if (value &&
            !km_parse_int(text_of(value).text, keys[i].min, keys[i].max, keys[i].value, error))
            return km_fail_at(error, "%s", keys[i].key);
    }
    const struct km_node *capability = km_node_member(root, "compute_capability");
    const struct km_device gpu = {
        .compute_capability = km_known(km_node_number(capability))
                                  ? (int)round(10 * fmin(fabs(km_node_number(capability)), 99))
                                  : km_capability_parse(text_of(capability).text)};
    if (!gpu.compute_capability)
        return km_fail(error, "lacks a \"compute_capability\" such as \"8.6\"");
    launch->block[1] = launch->block[2] = 1;
    launch->static_shared = 0;
    record.name = KM_TYPED_LAUNCH;
    record.device = km_profile_add_gpu(profile, &gpu);
    km_profile_add_kernel(profile, &record);
    return true;
}

static bool read_settings(struct km_input *input, struct km_profile *profile,
                          struct km_error *error)
{
    struct km_tree tree;
    if (!km_input_as_text(input, error) ||
        !km_tree_read(input->stream, LARGEST_FILE, NULL, &tree, error))
        return false;
    const bool added = add_launch(&tree.root, profile, error);
    km_tree_free(&tree);
    return added;
}

static bool recognises(const struct km_input *input)
{
    return km_input_starts_object(input) && km_input_mentions(input, "\"reg_per_thread\"");
}

const struct km_format km_format_ncu_occ = {"Nsight occupancy calculation", recognises,
                                            read_settings};
