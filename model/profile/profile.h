/*
 * A profile holds all that one command read. Readers only add facts to it: sources, GPUs, launches,
 * compiled functions and transfers. Nothing changes it once it is read.
 *
 * Text passed in is copied and cleaned, so a reader may reuse its buffers and need not check names.
 */
#pragma once

#include "model/profile/kernel.h"
#include "model/profile/listing.h"
#include "model/profile/operator.h"
#include "model/profile/timeline.h"
#include "model/query.h"
#include "support/index.h"

enum km_cache { KM_CACHE_UNKNOWN, KM_CACHE_WARM, KM_CACHE_COLD };

/* Tracing adds about a microsecond to a launch; counters time it alone on the GPU. */
enum km_timing { KM_TIMING_UNKNOWN, KM_TIMING_TRACE, KM_TIMING_COUNTER };

struct km_setting {
    const char *name, *value;
};

/* A file or a run. Text fields are set through km_profile_text(). */
struct km_source {
    const char *name;   /* the file's or the program's */
    const char *file;   /* the name, or the .occ that it was opened from */
    const char *format; /* "Nsight Compute report" */
    enum km_cache cache;
    enum km_timing timing;
    struct km_setting *settings; /* the command, versions and so on; never the environment */
    size_t setting_count;
    const struct km_query *query; /* the one that it was saved with, or NULL */
};

/* Sources of these formats are treated apart. */
#define KM_LOG_FORMAT "compiler log"
#define KM_TRITON_FORMAT "Triton kernel"

/* The first setting of a file that was found in a folder, and that folder; else NULL. */
#define KM_FOLDER_SETTING "folder"
const char *km_source_folder(const struct km_source *source);

enum km_direction {
    KM_HOST_TO_DEVICE,
    KM_DEVICE_TO_HOST,
    KM_DEVICE_TO_DEVICE,
    KM_PEER_TO_PEER,
    KM_HOST_TO_HOST,
    KM_MEMSET,
    KM_DIRECTIONS
};

struct km_transfers {
    size_t count;
    double bytes, seconds;
};

/* A kernel as compiled for one architecture. What the code does not fix is unknown in `launch`,
 * whose block is set only with code.fixed_block. */
struct km_function {
    const char *mangled; /* NULL for PTX that covers every function of its module */
    const char *name;    /* if NULL, the profile demangles the symbol */
    int source;          /* set by the profile */
    int module;          /* copies of a function that come from one fat binary share this number */
    struct km_launch launch;
    struct km_code code;
};

/* One launch, as a reader hands it over. Start from km_blank_record(). */
struct km_record {
    const char *name, *mangled; /* either may be NULL */
    const char *process, *range;
    int rank;
    int device; /* from km_profile_add_gpu() */
    struct km_launch launch;
    double seconds; /* if NaN, taken from the metrics */
    const struct km_metric *metrics;
    size_t metric_count;
    bool warm_up;
    /* If set, `metrics` has only the wanted ones, and this gives a typical launch all of its own.
     */
    void (*complete)(void *reader, struct km_sample *sample);
    void *reader;
    /* With `summary.launches` above 0 the record stands for that many, and the metrics are means.
     */
    struct km_summary summary;
};

/* A zeroed profile is empty. */
struct km_profile {
    bool keep_instances; /* also instances that have only a number, such as one per SM */
    enum km_depth depth;

    struct km_source *sources;
    size_t source_count;
    struct km_device *devices; /* as the sources describe them, until the catalogue fills them in */
    size_t device_count;
    struct km_kernel *kernels;
    size_t kernel_count;
    struct km_function *functions;
    size_t function_count;
    struct km_transfers transfers[KM_DIRECTIONS];
    struct km_timeline *timelines; /* one for each GPU of each traced source */
    size_t timeline_count;
    struct km_operators operators;
    const char **notes; /* what the user should know of the input, such as that it was cut */
    size_t note_count;
    bool incomplete; /* a source was cut or damaged, so kernels or launches may be missing */

    struct km_arena arena;
    struct km_index texts, metric_names, kernel_keys;
    struct km_metric_name **metric_list; /* by number in `metric_names` */
    size_t *keyed_kernels;               /* by number in `kernel_keys` */
    const char **demangled;              /* by the number of a symbol in `symbols` */
    struct km_index symbols;
    struct km_index file_keys;
    struct km_file **files; /* of source code, by number in `file_keys` */
};

void km_profile_free(struct km_profile *profile);

/* The profile's one clean copy of a text, so that equal texts have equal pointers. NULL for NULL.
 */
const char *km_profile_text(struct km_profile *profile, const char *text);

/* The C++ name behind a symbol, else the symbol itself. */
const char *km_profile_demangle(struct km_profile *profile, const char *symbol);

const struct km_metric_name *km_profile_metric(struct km_profile *profile, const char *name,
                                               size_t size);

/* Starts a source. All that is added afterwards belongs to it. */
struct km_source *km_profile_add_source(struct km_profile *profile, const char *name,
                                        const char *format);
struct km_source *km_profile_source(struct km_profile *profile); /* the newest */
void km_profile_add_setting(struct km_profile *profile, const char *name, const char *value);
KM_PRINTF(2) void km_profile_add_note(struct km_profile *profile, const char *format, ...);

/* A note on a part of the input that is missing. It makes the profile `incomplete`. */
#define km_profile_add_gap(profile, ...)                                                           \
    ((profile)->incomplete = true, km_profile_add_note(profile, __VA_ARGS__))

/*
 * The index of a GPU. Fill in what the source says of it (name, compute capability, SM count,
 * clocks, bus, sizes) and leave the rest 0. Equal descriptions share an index; several GPUs of one
 * kind are told apart by `process`, if at all.
 */
int km_profile_add_gpu(struct km_profile *profile, const struct km_device *gpu);

struct km_record km_blank_record(void);

/* Adds a launch to the kernel of its device, process, range, name and shape, and returns that. The
 * pointer lasts until the next launch is added. */
struct km_kernel *km_profile_add_launch(struct km_profile *profile, const struct km_record *record);

/* Adds a kernel with no launches that is never merged with another. */
struct km_kernel *km_profile_add_kernel(struct km_profile *profile, const struct km_record *record);

/* Adds a counted launch's metrics to a kernel. */
void km_profile_add_sample(struct km_profile *profile, struct km_kernel *kernel,
                           const struct km_sample *sample);

/* Makes a launch the kernel's typical one, if it is the best so far. */
void km_profile_keep_typical(struct km_profile *profile, struct km_kernel *kernel,
                             const struct km_sample *sample);

void km_summary_add(struct km_summary *summary, const struct km_summary *more);

void km_profile_add_function(struct km_profile *profile, const struct km_function *function);
void km_profile_add_transfer(struct km_profile *profile, enum km_direction direction, double bytes,
                             double seconds);

/* Of all directions together. */
double km_profile_transfer_seconds(const struct km_profile *profile);

const char *km_direction_name(enum km_direction direction);
