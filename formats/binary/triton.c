/*
 * Beside NAME.cubin, Triton keeps NAME.json with what it launches, and its IR in NAME.ttir. Neither
 * has the names of the constants that a variant was compiled with, but the IR shows their sizes.
 */
#include "formats/binary/triton.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/json_node.h"
#include "support/text.h"

enum { LARGEST_CLUSTER = 1 << 10, LARGEST_FIGURE = 1 << 30, MOST_SIZES = 4 };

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

/* The number after `words`, or 0. It moves `*text` past that. */
static long number_after(const char **text, const char *words)
{
    const char *at = strstr(*text, words);
    return at ? strtol(at + strlen(words), (char **)text, 10) : 0;
}

/* M, N and K of the first "tt.dot ... tensor<MxKxf16> * tensor<KxNxf16>", or else the ranges. */
static void describe_sizes(const char *ir, FILE *name)
{
    const char *dot = strstr(ir, "tt.dot");
    long sizes[MOST_SIZES] = {0};
    if (dot) {
        sizes[0] = number_after(&dot, "tensor<");
        sizes[2] = number_after(&dot, "x");
        number_after(&dot, "* tensor<");
        sizes[1] = number_after(&dot, "x");
    }
    for (size_t i = 0; !dot && i < MOST_SIZES; i++)
        sizes[i] = number_after(&ir, "tt.make_range {end = ");
    for (size_t i = 0; i < MOST_SIZES && sizes[i] > 0; i++)
        fprintf(name, "%s%ld", i ? "x" : ", tile ", sizes[i]);
}

/* "4 warps, 3 stages, tile 128x64x32". */
static const char *variant_of(const struct km_node *root, FILE *ir, struct km_profile *profile)
{
    static const char *const counts[][2] = {{"num_warps", "warp"},
                                            {"num_stages", "stage"},
                                            {"num_ctas", "CTA"},
                                            {"maxnreg", "register"}};
    char *text = NULL;
    size_t size;
    FILE *name = km_checked(open_memstream(&text, &size));
    for (size_t i = 0; i < KM_COUNT(counts); i++) {
        const int count = count_of(km_node_member(root, counts[i][0]), LARGEST_FIGURE);
        if (count > 1 || (count == 1 && i < 2))
            fprintf(name, "%s%d %s%s", i ? ", " : "", count, counts[i][1], count > 1 ? "s" : "");
    }
    char *head = km_alloc(KM_MOST_TRITON_BYTES + 1, 1);
    if (ir && fread(head, 1, KM_MOST_TRITON_BYTES, ir))
        describe_sizes(head, name);
    free(head);
    fclose(name);
    const char *variant = km_profile_text(profile, text);
    free(text);
    return variant;
}

static bool apply(const struct km_node *root, const char *variant, struct km_function *function,
                  struct km_error *error)
{
    struct km_launch *launch = &function->launch;
    const int warps = count_of(km_node_member(root, "num_warps"), KM_MAX_BLOCK_THREADS);
    const int shared = count_of(km_node_member(root, "shared"), LARGEST_FIGURE);
    const int columns = count_of(km_node_member(root, "tmem_size"), LARGEST_FIGURE);
    if (warps < 1 || shared < 0)
        return km_fail(error, "\"num_warps\" and \"shared\" must be whole numbers");
    /* The cubin's own figure also counts the warps that specialisation adds. */
    if (!function->code.fixed_block)
        memcpy(launch->block, (int[]){warps * KM_WARP_THREADS, 1, 1}, sizeof launch->block);
    if (!launch->cluster[0])
        read_cluster(root, launch->cluster);
    launch->dynamic_shared = shared;
    launch->tmem_columns = columns > 0 ? columns : launch->tmem_columns;
    function->code.fixed_block = function->code.triton = true;
    function->code.variant = variant;
    return true;
}

/* A file with no "num_warps" is some other program's. */
static bool read_metadata(FILE *json, FILE *ir, struct km_profile *profile, size_t first,
                          size_t end, struct km_error *error)
{
    struct km_tree tree;
    if (!km_tree_read(json, KM_MOST_TRITON_BYTES, NULL, &tree, error))
        return false;
    bool ok = true;
    if (km_node_member(&tree.root, "num_warps")) {
        const char *variant = variant_of(&tree.root, ir, profile);
        for (size_t i = first; ok && i < end; i++)
            ok = apply(&tree.root, variant, &profile->functions[i], error);
        if (ok)
            profile->sources[profile->functions[first].source].format =
                km_profile_text(profile, KM_TRITON_FORMAT);
    }
    km_tree_free(&tree);
    return ok;
}

static void read_beside(const char *path, struct km_profile *profile, size_t first, size_t end,
                        km_opener *opener, void *context)
{
    const int stem = (int)(strrchr(path, '.') - path);
    char *json_path = km_format("%.*s.json", stem, path);
    char *ir_path = km_format("%.*s.ttir", stem, path);
    struct km_error error;
    FILE *ir = opener(ir_path, context);
    FILE *json = opener(json_path, context);
    if (json ? !read_metadata(json, ir, profile, first, end, &error)
             : errno != ENOENT && !km_fail(&error, "%s", strerror(errno)))
        km_profile_add_gap(profile, "%s: %s. The kernel's dynamic shared memory is left out",
                           json_path, error.message);
    if (json)
        fclose(json);
    if (ir)
        fclose(ir);
    free(json_path);
    free(ir_path);
}

/* Opening a pipe of that name would wait for ever. */
static FILE *open_on_disk(const char *path, void *context)
{
    struct stat status;
    (void)context;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return fopen(path, "re");
    errno = ENOENT;
    return NULL;
}

void km_apply_triton_metadata(struct km_profile *profile, size_t first, km_opener *opener,
                              void *context)
{
    for (size_t end = first; first < profile->function_count; first = end) {
        const int source = profile->functions[first].source;
        const char *path = profile->sources[source].name;
        while (end < profile->function_count && profile->functions[end].source == source)
            end++;
        if (km_text_ends(path, ".cubin") || km_text_ends(path, ".ptx"))
            read_beside(path, profile, first, end, opener ? opener : open_on_disk, context);
    }
}

bool km_is_triton_file(const char *path)
{
    return km_text_ends(path, ".json") || km_text_ends(path, ".ttir");
}
