/* Unpacking sets the speed, so a few threads share the images, each with buffers that it reuses. */
#include <lz4.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "formats/binary/cubin.h"
#include "formats/binary/images.h"
#include "formats/binary/ptx.h"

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

/* Moves the names out of the worker's buffer. */
static void keep(struct work *work, struct km_functions *functions, const char *fault)
{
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
    pthread_mutex_unlock(&work->lock);
}

static void *run_worker(void *shared)
{
    struct work *work = shared;
    struct worker worker = {.zstd = ZSTD_createDCtx()};
    for (size_t i; (i = work->next++) < work->binary->image_count;) {
        struct km_code_image *image = &work->binary->images[i];
        if (!image->beside_cubin)
            keep(work, &image->functions, parse(&worker, work->binary->file, image));
    }
    ZSTD_freeDCtx(worker.zstd);
    release(&worker.packed);
    release(&worker.plain);
    return NULL;
}

static void parse_all(struct km_binary *binary, struct km_profile *profile)
{
    struct work work = {binary, 0, PTHREAD_MUTEX_INITIALIZER, profile, profile->function_count};
    pthread_t helpers[MOST_THREADS - 1];
    cpu_set_t cores = {0};
    sched_getaffinity(0, sizeof cores, &cores);
    size_t count = 0;
    while (count < KM_COUNT(helpers) && (int)count + 1 < CPU_COUNT(&cores) &&
           count + 1 < binary->image_count && count < binary->size / BYTES_PER_THREAD &&
           pthread_create(&helpers[count], NULL, run_worker, &work) == 0)
        count++;
    run_worker(&work);
    while (count)
        pthread_join(helpers[--count], NULL);
}

/* `names` has the kernels that were added so far. */
static void add_functions(const struct km_code_image *image, int module, struct km_index *names,
                          struct km_profile *profile)
{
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
        function.module = module;
        km_profile_add_function(profile, &function);
    }
}

void km_read_images(struct km_binary *binary, struct km_profile *profile)
{
    const size_t first = profile->function_count;
    struct km_index names = {0};
    int module = 0;
    parse_all(binary, profile);
    for (size_t i = 0; i < binary->image_count; i++) {
        const struct km_code_image *image = &binary->images[i];
        module += i && image->fatbin != image[-1].fatbin;
        add_functions(image, module, &names, profile);
        free(image->functions.items);
    }
    if (!names.count) /* PTX that covers no kernel */
        profile->function_count = first;
    km_index_free(&names);
    free(binary->images);
}
