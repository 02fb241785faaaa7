/* Triton keeps NAME.json beside NAME.cubin, with the warps and shared memory that it launches. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/binary/triton.h"
#include "formats/json_node.h"
#include "support/text.h"

enum { LARGEST_FILE = 1 << 20, LARGEST_CLUSTER = 1 << 10 };

/* A whole number up to `most`, or KM_UNKNOWN. */
static int count_of(const struct km_node *value, int most)
{
    const double number = km_node_number(value);
    return number >= 0 && number <= most && number == floor(number) ? (int)number : KM_UNKNOWN;
}

/* Older versions give a cluster's dimensions, and newer ones only its size. */
static void read_cluster(const struct km_node *root, int cluster[3])
{
    const struct km_node *given = km_node_member(root, "cluster_dims");
    int dimensions[3] = {count_of(km_node_member(root, "num_ctas"), LARGEST_CLUSTER), 1, 1};
    for (size_t axis = 0; axis < 3 && km_node_count(given) == 3; axis++)
        dimensions[axis] = count_of(&given->children[axis], LARGEST_CLUSTER);
    if (dimensions[0] > 0 && dimensions[1] > 0 && km_volume(dimensions) > 1)
        memcpy(cluster, dimensions, sizeof dimensions);
}

static bool apply(const struct km_node *root, struct km_profile *profile, size_t first,
                  struct km_error *error)
{
    const struct km_node *given_warps = km_node_member(root, "num_warps");
    const int warps = count_of(given_warps, KM_MAX_BLOCK_THREADS);
    const int shared = count_of(km_node_member(root, "shared"), 1 << 30);
    if (!given_warps) /* some other program's file */
        return true;
    if (warps < 1 || shared < 0)
        return km_fail(error, "\"num_warps\" and \"shared\" must be whole numbers");
    for (size_t i = first; i < profile->function_count; i++) {
        struct km_function *function = &profile->functions[i];
        /* The cubin's own figure also counts the warps that specialisation adds. */
        if (!function->code.fixed_block)
            memcpy(function->launch.block, (int[]){warps * KM_WARP_THREADS, 1, 1}, sizeof(int[3]));
        if (!function->launch.cluster[0])
            read_cluster(root, function->launch.cluster);
        function->code.fixed_block = true;
        function->launch.dynamic_shared = shared;
    }
    km_profile_source(profile)->format = km_profile_text(profile, KM_TRITON_FORMAT);
    return true;
}

static bool read_metadata(const char *path, struct km_profile *profile, size_t first,
                          struct km_error *error)
{
    FILE *file = fopen(path, "re");
    struct km_tree tree;
    if (!file)
        return km_fail(error, "%s", strerror(errno));
    const bool parsed = km_tree_read(file, LARGEST_FILE, NULL, &tree, error);
    fclose(file);
    if (!parsed)
        return false;
    const bool applied = apply(&tree.root, profile, first, error);
    km_tree_free(&tree);
    return applied;
}

void km_apply_triton_metadata(const char *code_path, struct km_profile *profile, size_t first)
{
    if (!km_text_ends(code_path, ".cubin") && !km_text_ends(code_path, ".ptx"))
        return;
    char *path = km_format("%.*s.json", (int)(strrchr(code_path, '.') - code_path), code_path);
    struct stat status;
    struct km_error error;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        !read_metadata(path, profile, first, &error))
        km_profile_add_gap(profile, "%s: %s. The kernel's dynamic shared memory is left out", path,
                           error.message);
    free(path);
}
