/* Executables, libraries, objects, archives, fat binaries and cubins. */
#include "formats/binary/binary.h"
#include "formats/binary/containers.h"
#include "formats/binary/images.h"
#include "formats/binary/ptx_file.h"
#include "formats/binary/triton.h"

#include <sys/mman.h>
#include <unistd.h>

#include "formats/format.h"

const char *km_read_binary(int file, const char *path, struct km_profile *profile)
{
    const size_t first = profile->function_count;
    const off_t size = lseek(file, 0, SEEK_END);
    struct km_binary binary = {file, size > 0 ? (uint64_t)size : 0};
    binary.path = path ? km_arena_format(&profile->arena, "%s", path) : NULL;
    km_find_images(&binary);
    km_read_images(&binary, profile);
    if (path && !binary.fatbin_count && profile->function_count > first) {
        km_apply_triton_metadata(profile, first, NULL, NULL);
        km_find_ptx_beside(path, profile, first);
    }
    return binary.fault;
}

static bool read_file(int file, struct km_input *input, struct km_profile *profile,
                      struct km_error *error)
{
    const size_t before = profile->function_count;
    const char *fault = km_read_binary(file, input->path, profile);
    input->holds_nothing = !fault && profile->function_count == before;
    if (profile->function_count == before)
        return km_fail(error, "%s",
                       fault ? fault
                             : "holds no CUDA kernels; if it loads them from a library or compiles "
                               "them as it runs, give that library or its cache folder");
    if (fault)
        km_profile_add_gap(profile, "%s: %s. Kernels may be missing", input->name, fault);
    return true;
}

static bool read_binary(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    if (input->path)
        return read_file(fileno(input->stream), input, profile, error);
    const int file = memfd_create("binary", MFD_CLOEXEC);
    const bool read = km_input_copy(input, file, KM_MOST_HELD_BINARY_BYTES, error) &&
                      read_file(file, input, profile, error);
    close(file);
    return read;
}

static bool recognises(const struct km_input *input)
{
    return km_is_binary(input->head, input->head_size);
}

const struct km_format km_format_binary = {"CUDA binary", recognises, read_binary};
