/* Unpacking sets the speed, so a few threads share the images, each with buffers that it reuses. */
#include <fcntl.h>
#include <lz4.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "formats/binary/cubin.h"
#include "formats/binary/fatbin.h"
#include "formats/binary/images.h"
#include "formats/binary/ptx.h"
#include "formats/binary/routines.h"
#include "support/threads.h"

enum {
    MOST_IMAGE_BYTES = 1 << 30,
    MOST_THREADS = 4,           /* each holds the largest cubin that it has met */
    BYTES_PER_THREAD = 1 << 20, /* less is done before a thread has started */
    BEST_RATIO = 1 << 15        /* that zstd can reach */
};

struct work {
    struct km_binary *binary;
    atomic_size_t next;
    pthread_mutex_t lock; /* over the binary's fault, and all below */
    struct km_profile *profile;
    size_t function_count;
};

struct buffer {
    char *bytes;
    size_t capacity;
};

struct worker {
    struct buffer packed, plain;
    ZSTD_DCtx *zstd;
};

/* With room for a NUL after `size` bytes. */
static char *reserve(struct buffer *buffer, size_t size)
{
    if (size >= buffer->capacity) {
        buffer->capacity = size + 1;
        buffer->bytes = km_resize(buffer->bytes, buffer->capacity, 1);
    }
    return buffer->bytes;
}

/* Freeing it whole would make glibc keep later arrays of that size on the heap, where they are
 * copied as they grow: that costs 30 MB on a large library. */
static void release(struct buffer *buffer)
{
    free(km_resize(buffer->bytes, 1, 1));
}

/* The image's bytes with a NUL after them, or NULL. */
static char *unpack(struct worker *worker, int file, const struct km_code_image *image)
{
    const size_t stored = image->extent.size;
    const size_t size = image->unpacked_size;
    if (size / BEST_RATIO > stored)
        return NULL;
    char *plain = reserve(&worker->plain, size);
    char *packed = image->packing == KM_PLAIN ? plain : reserve(&worker->packed, stored);
    if (pread(file, packed, stored, (off_t)image->extent.start) != (ssize_t)stored)
        return NULL;
    size_t made = stored;
    if (image->packing == KM_LZ4)
        made = (size_t)LZ4_decompress_safe(packed, plain, (int)stored, (int)size);
    if (image->packing == KM_ZSTD)
        made = ZSTD_decompressDCtx(worker->zstd, plain, size, packed, stored);
    plain[size] = '\0';
    return made == size ? plain : NULL;
}

/* Returns a fault, or NULL. */
static const char *parse(struct worker *worker, int file, struct km_code_image *image)
{
    if (image->unpacked_size > MOST_IMAGE_BYTES || image->extent.size > MOST_IMAGE_BYTES)
        return "has a cubin or PTX over the limit of 1 GiB, or is damaged";
    char *bytes = unpack(worker, file, image);
    if (bytes && image->code.ptx_only)
        return km_parse_ptx(bytes, &image->functions) ? NULL : KM_BINARY_DAMAGED;
    if (bytes && km_parse_cubin(bytes, image->unpacked_size, &image->functions))
        return NULL;
    return "has a cubin that is cut, damaged or of a newer format; build it again, or upgrade "
           "kmodel";
}

/* Moves the names, and any listings, out of the worker's buffer. */
static void keep(struct work *work, struct worker *worker, struct km_code_image *image)
{
    struct km_functions *functions = &image->functions;
    const char *fault = parse(worker, work->binary->file, image);
    pthread_mutex_lock(&work->lock);
    work->function_count += functions->count;
    if (work->function_count > KM_MOST_FUNCTIONS)
        fault = "has more than the limit of two million kernels; give its parts one by one";
    if (fault) {
        free(functions->items);
        *functions = (struct km_functions){0};
        work->binary->fault = work->binary->fault ? work->binary->fault : fault;
    }
    for (size_t i = 0; i < functions->count; i++)
        functions->items[i].mangled = km_profile_text(work->profile, functions->items[i].mangled);
    if (work->profile->depth >= KM_DEPTH_BINARIES && !image->code.ptx_only && functions->count)
        km_list_kernels(worker->plain.bytes, image->unpacked_size, functions, work->profile);
    pthread_mutex_unlock(&work->lock);
}

static void *run_worker(void *shared)
{
    struct work *work = shared;
    struct worker worker = {.zstd = ZSTD_createDCtx()};
    for (size_t i; (i = work->next++) < work->binary->image_count;) {
        struct km_code_image *image = &work->binary->images[i];
        if (!image->beside_cubin)
            keep(work, &worker, image);
    }
    ZSTD_freeDCtx(worker.zstd);
    release(&worker.packed);
    release(&worker.plain);
    return NULL;
}

static void parse_all(struct km_binary *binary, struct km_profile *profile)
{
    struct work work = {binary, 0, PTHREAD_MUTEX_INITIALIZER, profile, profile->function_count};
    const double threads =
        fmin((double)binary->image_count, (double)binary->size / BYTES_PER_THREAD + 1);
    km_run_in_threads(run_worker, &work, (size_t)fmin(threads, MOST_THREADS));
}

/* `names` has the kernels that were added so far. */
static void add_functions(struct km_code_image *image, int module, const struct km_ptx *ptx,
                          struct km_index *names, struct km_profile *profile)
{
    image->code.ptx = ptx;
    if (image->beside_cubin)
        km_profile_add_function(profile, &(struct km_function){.module = module,
                                                               .launch = km_unknown_launch,
                                                               .code = image->code});
    for (size_t i = 0; i < image->functions.count; i++) {
        struct km_function function = image->functions.items[i];
        const char *const *name = &function.mangled;
        if (image->for_relinking && km_index_find(names, name, sizeof *name) == KM_NOT_FOUND)
            continue;
        km_index_add(names, name, sizeof *name);
        if (image->code
                .architecture) { /* only the entry tells "f", and it is what the driver reads */
            function.code.architecture = image->code.architecture;
            function.code.suffix = image->code.suffix;
        }
        function.code.debug |= image->code.debug;
        function.code.ptx = ptx;
        function.module = module;
        km_profile_add_function(profile, &function);
    }
}

/* The list of the PTX in the fat binary that starts with this image. */
static const struct km_ptx *list_ptx(const struct km_binary *binary,
                                     const struct km_code_image *first, struct km_profile *profile)
{
    const struct km_ptx *list = NULL;
    const struct km_code_image *end = binary->images + binary->image_count;
    for (const struct km_code_image *image = first;
         binary->path && image < end && image->fatbin == first->fatbin; image++) {
        const struct km_ptx ptx = {image->code.architecture,
                                   image->code.suffix,
                                   NULL,
                                   binary->path,
                                   image->extent.start,
                                   image->extent.size,
                                   image->unpacked_size,
                                   (int)image->packing,
                                   image->entry,
                                   list};
        if (image->code.ptx_only)
            list = km_arena_copy(&profile->arena, &ptx, 1, sizeof ptx);
    }
    return list;
}

void km_read_images(struct km_binary *binary, struct km_profile *profile)
{
    const size_t first = profile->function_count;
    struct km_index names = {0};
    const struct km_ptx *ptx = NULL;
    int module = 0;
    parse_all(binary, profile);
    for (size_t i = 0; i < binary->image_count; i++) {
        struct km_code_image *image = &binary->images[i];
        if (!i || image->fatbin != image[-1].fatbin) {
            module += i > 0;
            ptx = list_ptx(binary, image, profile);
        }
        add_functions(image, module, ptx, &names, profile);
        free(image->functions.items);
    }
    if (!names.count) /* PTX that covers no kernel */
        profile->function_count = first;
    km_index_free(&names);
    free(binary->images);
}

bool km_read_ptx(const struct km_ptx *ptx, struct km_ptx_text *text, struct km_error *error)
{
    *text = (struct km_ptx_text){ptx->text ? km_format("%s", ptx->text) : NULL};
    if (text->text)
        return true;
    const struct km_code_image image = {
        {ptx->start, ptx->size}, (enum km_packing)ptx->packing, ptx->unpacked_size};
    struct worker worker = {.zstd = ZSTD_createDCtx()};
    const int file = open(ptx->path, O_RDONLY | O_CLOEXEC);
    if (ptx->size <= MOST_IMAGE_BYTES && ptx->unpacked_size <= MOST_IMAGE_BYTES)
        text->text = unpack(&worker, file, &image);
    km_read_ptxas_options(file, ptx->entry, text->options, sizeof text->options);
    close(file);
    ZSTD_freeDCtx(worker.zstd);
    free(worker.packed.bytes);
    if (text->text)
        return true;
    free(worker.plain.bytes);
    return km_fail(error, "%s: its PTX cannot be read; copy or build it again", ptx->path);
}
