/* PTX in a file of its own. */
#include "formats/binary/ptx_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/binary/ptx.h"
#include "formats/binary/triton.h"
#include "formats/format.h"
#include "model/profile/ptx.h"
#include "support/text.h"

enum { LARGEST_FILE = 1 << 30 };

void km_find_ptx_beside(const char *cubin_path, struct km_profile *profile, size_t first)
{
    if (!km_text_ends(cubin_path, ".cubin"))
        return;
    const char *path = km_arena_format(&profile->arena, "%.*s.ptx",
                                       (int)(strlen(cubin_path) - strlen(".cubin")), cubin_path);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    const struct km_code *code = &profile->functions[first].code;
    const uint64_t size = (uint64_t)status.st_size;
    const struct km_ptx ptx = {code->architecture, code->suffix, NULL, path, 0, size, size};
    const struct km_ptx *kept = km_arena_copy(&profile->arena, &ptx, 1, sizeof ptx);
    for (size_t i = first; i < profile->function_count; i++)
        profile->functions[i].code.ptx = kept;
}

/* From a line such as ".target sm_90a, debug". */
static bool read_target(const char *text, struct km_ptx *ptx)
{
    for (const char *at = text; (at = strstr(at, ".target")); at++) {
        const char *name = at + strlen(".target") + strspn(at + strlen(".target"), " \t");
        char *end;
        const long number = km_text_starts(name, "sm_") ? strtol(name + 3, &end, 10) : 0;
        if (number > 0 && number < KM_ARCHITECTURES) {
            *ptx = (struct km_ptx){(int)number, *end == 'a' || *end == 'f' ? *end : '\0'};
            return true;
        }
    }
    return false;
}

static void add_kernels(const struct km_functions *kernels, const struct km_ptx *ptx,
                        struct km_profile *profile)
{
    for (size_t i = 0; i < kernels->count; i++) {
        struct km_function function = kernels->items[i];
        function.code.architecture = ptx->architecture;
        function.code.suffix = ptx->suffix;
        function.code.ptx = ptx;
        km_profile_add_function(profile, &function);
    }
}

static bool read_ptx(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    char *text;
    size_t size;
    if (!km_text_read(input->stream, LARGEST_FILE, &text, &size, error))
        return false;
    const size_t first = profile->function_count;
    struct km_ptx *ptx = km_arena_alloc(&profile->arena, 1, sizeof *ptx);
    struct km_functions kernels = {0};
    bool whole = read_target(text, ptx);
    ptx->text = km_arena_copy(&profile->arena, text, size + 1, 1);
    whole = whole && km_parse_ptx(text, &kernels);
    if (whole)
        add_kernels(&kernels, ptx, profile);
    free(kernels.items);
    free(text);
    if (!whole)
        return km_fail(error, "is PTX that is cut short or names no `.target`; copy it again");
    if (!kernels.count)
        return km_fail(error, "is PTX with no kernel (`.entry`) in it");
    if (input->path)
        km_apply_triton_metadata(profile, first, NULL, NULL);
    return true;
}

/* `cuobjdump -ptx` prints several modules in a row, and is no file that ptxas takes. */
static bool recognises(const struct km_input *input)
{
    return km_input_mentions(input, ".version ") && km_input_mentions(input, ".target ") &&
           !km_input_mentions(input, "Fatbin ptx code");
}

const struct km_format km_format_ptx = {"PTX", recognises, read_ptx};
