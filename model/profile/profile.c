#include "model/profile/profile.h"

#include <stdlib.h>
#include <string.h>

#include "model/device.h"
#include "model/metrics/launch.h"
#include "model/metrics/registry.h"
#include "model/unknown.h"
#include "support/demangle.h"
#include "support/text.h"

static void free_kernel(struct km_kernel *kernel)
{
    free(kernel->durations_ns);
    free(kernel->samples);
    free(kernel->typical.metrics);
}

void km_profile_free(struct km_profile *profile)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        free_kernel(&profile->kernels[i]);
    for (size_t i = 0; i < profile->source_count; i++)
        free(profile->sources[i].settings);
    free(profile->sources);
    free(profile->devices);
    free(profile->kernels);
    free(profile->functions);
    free(profile->notes);
    free(profile->timelines);
    km_operators_free(&profile->operators);
    free(profile->metric_list);
    free(profile->keyed_kernels);
    free(profile->demangled);
    km_index_free(&profile->texts);
    km_index_free(&profile->metric_names);
    km_index_free(&profile->kernel_keys);
    km_index_free(&profile->symbols);
    free(profile->files);
    km_index_free(&profile->file_keys);
    km_arena_free(&profile->arena);
    *profile = (struct km_profile){0};
}

/* Names */

static const char *intern(struct km_index *texts, const char *text, size_t size)
{
    size_t number = km_index_find(texts, text, size);
    if (number == KM_NOT_FOUND && km_text_is_clean(text, size)) {
        number = km_index_add(texts, text, size);
    } else if (number == KM_NOT_FOUND) {
        char *clean = km_text_clean(text, size);
        number = km_index_add(texts, clean, strlen(clean));
        free(clean);
    }
    return km_index_key(texts, number);
}

const char *km_profile_text(struct km_profile *profile, const char *text)
{
    return text ? intern(&profile->texts, text, strlen(text)) : NULL;
}

const char *km_profile_demangle(struct km_profile *profile, const char *symbol)
{
    size_t count = profile->symbols.count;
    const size_t number = km_index_add(&profile->symbols, symbol, strlen(symbol));
    if (number == count) {
        char *name = km_demangle(symbol);
        *KM_APPEND(profile->demangled, count) = km_profile_text(profile, name ? name : symbol);
        free(name);
    }
    return profile->demangled[number];
}

const struct km_metric_name *km_profile_metric(struct km_profile *profile, const char *name,
                                               size_t size)
{
    size_t count = profile->metric_names.count;
    const size_t number = km_index_add(&profile->metric_names, name, size);
    if (number == count) {
        struct km_metric_name *added = km_arena_alloc(&profile->arena, 1, sizeof *added);
        added->text = km_text_is_clean(name, size) ? km_index_key(&profile->metric_names, number)
                                                   : intern(&profile->texts, name, size);
        added->length = strlen(added->text);
        added->number = number;
        km_metric_classify(added);
        *KM_APPEND(profile->metric_list, count) = added;
    }
    return profile->metric_list[number];
}

/* Sources */

struct km_source *km_profile_add_source(struct km_profile *profile, const char *name,
                                        const char *format)
{
    struct km_source *source = KM_APPEND(profile->sources, profile->source_count);
    source->name = source->file = km_profile_text(profile, name);
    source->format = km_profile_text(profile, format);
    return source;
}

struct km_source *km_profile_source(struct km_profile *profile)
{
    return &profile->sources[profile->source_count - 1];
}

const char *km_source_folder(const struct km_source *source)
{
    const bool has =
        source->setting_count && strcmp(source->settings->name, KM_FOLDER_SETTING) == 0;
    return has ? source->settings->value : NULL;
}

void km_profile_add_setting(struct km_profile *profile, const char *name, const char *value)
{
    struct km_source *source = km_profile_source(profile);
    const struct km_setting setting = {km_profile_text(profile, name),
                                       km_profile_text(profile, value)};
    for (size_t i = 0; i < source->setting_count; i++)
        if (source->settings[i].name == setting.name)
            return;
    if (value && *value)
        *KM_APPEND(source->settings, source->setting_count) = setting;
}

void km_profile_add_note(struct km_profile *profile, const char *format, ...)
{
    struct km_arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *note = km_profile_text(profile, km_arena_vformat(&scratch, format, arguments));
    va_end(arguments);
    km_arena_free(&scratch);
    for (size_t i = 0; i < profile->note_count; i++)
        if (profile->notes[i] == note)
            return;
    *KM_APPEND(profile->notes, profile->note_count) = note;
}

int km_profile_add_gpu(struct km_profile *profile, const struct km_device *gpu)
{
    struct km_device clean = *gpu;
    km_text_copy(clean.name, sizeof clean.name, gpu->name);
    for (size_t i = profile->device_count; i-- > 0;)
        if (km_device_equal(&profile->devices[i], &clean))
            return (int)i;
    *KM_APPEND(profile->devices, profile->device_count) = clean;
    return (int)profile->device_count - 1;
}

/* Launches */

struct km_record km_blank_record(void)
{
    return (struct km_record){.rank = KM_UNKNOWN, .launch = km_unknown_launch, .seconds = NAN};
}

/* What makes a kernel one entry. It is compared as bytes, up to the end of its launch. */
struct identity {
    const char *name, *mangled, *process, *range;
    int source, device, rank;
    struct km_launch launch;
};

enum { IDENTITY_BYTES = offsetof(struct identity, launch) + sizeof(struct km_launch) };

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static struct identity identify(struct km_profile *profile, const struct km_record *record)
{
    const char *name = unless_empty(record->name);
    const char *mangled = unless_empty(record->mangled);
    struct identity identity = {
        .mangled = km_profile_text(profile, mangled),
        .process = km_profile_text(profile, record->process),
        .range = km_profile_text(profile, unless_empty(record->range)),
        .source = (int)profile->source_count - 1,
        .device = record->device,
        .rank = record->rank,
        .launch = record->launch,
    };
    /* One demangler for all sources spells a function one way. */
    const char *symbol = mangled ? mangled : name;
    identity.name = km_profile_demangle(profile, symbol ? symbol : "(unnamed)");
    if (name && mangled && identity.name == identity.mangled)
        identity.name = km_profile_text(profile, name);
    if (!mangled && name && km_text_starts(name, "_Z"))
        identity.mangled = km_profile_text(profile, name);
    return identity;
}

static struct km_kernel *append_kernel(struct km_profile *profile, const struct identity *identity)
{
    struct km_kernel *kernel = KM_APPEND(profile->kernels, profile->kernel_count);
    *kernel = (struct km_kernel){
        .name = identity->name,
        .mangled = identity->mangled,
        .process = identity->process,
        .range = identity->range,
        .rank = identity->rank,
        .source = identity->source,
        .device = identity->device,
        .launch = identity->launch,
    };
    return kernel;
}

struct km_kernel *km_profile_add_kernel(struct km_profile *profile, const struct km_record *record)
{
    const struct identity identity = identify(profile, record);
    return append_kernel(profile, &identity);
}

static struct km_kernel *kernel_of(struct km_profile *profile, const struct km_record *record)
{
    const struct identity identity = identify(profile, record);
    size_t count = profile->kernel_keys.count;
    const size_t number = km_index_add(&profile->kernel_keys, &identity, IDENTITY_BYTES);
    if (number < count)
        return &profile->kernels[profile->keyed_kernels[number]];
    *KM_APPEND(profile->keyed_kernels, count) = profile->kernel_count;
    return append_kernel(profile, &identity);
}

/* Instances are left out, since whether they were read must not decide which launch is typical. */
static size_t whole_metrics(const struct km_sample *sample)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->metric_count; i++)
        count += !memchr(sample->metrics[i].name->text, '[', sample->metrics[i].name->length);
    return count;
}

static bool is_nearer_usual_time(const struct km_kernel *kernel, double seconds)
{
    const size_t recent = kernel->duration_count < 16 ? kernel->duration_count : 16;
    double usual = 0;
    for (size_t i = kernel->duration_count - recent; i < kernel->duration_count; i++)
        usual += kernel->durations_ns[i];
    usual /= 1e9 * (double)recent;
    return fabs(seconds - usual) < fabs(kernel->typical.seconds - usual);
}

/* The typical launch is, of those seen so far, a later one that took about the usual time. */
static bool is_more_typical(const struct km_kernel *kernel, const struct km_sample *sample)
{
    const struct km_sample *held = &kernel->typical;
    if (!held->metric_count || held->warm_up != sample->warm_up)
        return !held->metric_count || held->warm_up;
    if (held->metric_count != sample->metric_count && whole_metrics(held) != whole_metrics(sample))
        return whole_metrics(sample) > whole_metrics(held);
    return is_nearer_usual_time(kernel, sample->seconds);
}

void km_profile_keep_typical(struct km_profile *profile, struct km_kernel *kernel,
                             const struct km_sample *sample)
{
    if (!sample->metric_count || !is_more_typical(kernel, sample))
        return;
    struct km_metric *metrics =
        km_resize(kernel->typical.metrics, sample->metric_count, sizeof *metrics);
    for (size_t i = 0; i < sample->metric_count; i++) {
        metrics[i] = sample->metrics[i];
        metrics[i].text = km_profile_text(profile, metrics[i].text);
    }
    kernel->typical = *sample;
    kernel->typical.metrics = metrics;
}

void km_profile_add_sample(struct km_profile *profile, struct km_kernel *kernel,
                           const struct km_sample *sample)
{
    struct km_sample kept = {.seconds = sample->seconds, .warm_up = sample->warm_up};
    size_t count = 0;
    for (size_t i = 0; i < sample->metric_count; i++)
        count += km_metric_is_kept(&sample->metrics[i]);
    if (!count)
        return;
    kept.metrics = km_arena_alloc(&profile->arena, count, sizeof *kept.metrics);
    for (size_t i = 0; i < sample->metric_count; i++)
        if (km_metric_is_kept(&sample->metrics[i]))
            kept.metrics[kept.metric_count++] = sample->metrics[i];
    *KM_APPEND(kernel->samples, kernel->sample_count) = kept;
}

void km_summary_add(struct km_summary *summary, const struct km_summary *more)
{
    if (!more->launches)
        return;
    summary->min = summary->launches ? fmin(summary->min, more->min) : more->min;
    summary->max = summary->launches ? fmax(summary->max, more->max) : more->max;
    summary->total += more->total;
    summary->launches += more->launches;
}

struct km_kernel *km_profile_add_launch(struct km_profile *profile, const struct km_record *record)
{
    struct km_kernel *kernel = kernel_of(profile, record);
    struct km_sample sample = {(struct km_metric *)record->metrics, record->metric_count,
                               record->seconds, record->warm_up};
    if (!km_known(sample.seconds))
        sample.seconds = km_sample_seconds(&sample);
    if (!(sample.seconds >= 0 && sample.seconds < 1e9))
        sample.seconds = NAN;

    if (record->summary.launches) {
        kernel->launches += record->summary.launches;
        if (isfinite(record->summary.total))
            km_summary_add(&kernel->summary, &record->summary);
    } else {
        kernel->launches++;
        if (km_known(sample.seconds)) /* to the picosecond, so that whole nanoseconds stay whole */
            *KM_APPEND(kernel->durations_ns, kernel->duration_count) =
                round(sample.seconds * 1e12) / 1e3;
    }
    km_profile_add_sample(profile, kernel, &sample);
    if (record->complete) {
        if (kernel->typical.metric_count && !is_nearer_usual_time(kernel, sample.seconds))
            return kernel;
        record->complete(record->reader, &sample);
    }
    km_profile_keep_typical(profile, kernel, &sample);
    return kernel;
}

void km_profile_add_function(struct km_profile *profile, const struct km_function *function)
{
    struct km_function *added = KM_APPEND(profile->functions, profile->function_count);
    *added = *function;
    added->mangled = km_profile_text(profile, function->mangled);
    if (function->name)
        added->name = km_profile_text(profile, function->name);
    else if (function->mangled)
        added->name = km_profile_demangle(profile, function->mangled);
    added->source = (int)profile->source_count - 1;
}

void km_profile_add_transfer(struct km_profile *profile, enum km_direction direction, double bytes,
                             double seconds)
{
    struct km_transfers *transfers = &profile->transfers[direction];
    transfers->count++;
    transfers->bytes += bytes;
    transfers->seconds += seconds;
}

double km_profile_transfer_seconds(const struct km_profile *profile)
{
    double seconds = 0;
    for (int direction = 0; direction < KM_DIRECTIONS; direction++)
        seconds += km_or_zero(profile->transfers[direction].seconds);
    return seconds;
}

const char *km_direction_name(enum km_direction direction)
{
    static const char *const names[KM_DIRECTIONS] = {"host_to_device",   "device_to_host",
                                                     "device_to_device", "peer_to_peer",
                                                     "host_to_host",     "memset"};
    return names[direction];
}
