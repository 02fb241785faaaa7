/*
 * What `nsys stats` and `nsys profile --stats true` print. Several of their tables count the same
 * kernels and transfers, so only those of the most detailed kind in a file are used.
 */
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "formats/nsys/table.h"
#include "model/timeline/recording.h"
#include "model/unknown.h"
#include "support/text.h"

enum { MOST_SUMMARIES = 1 << 20, MOST_GPUS = 1024 };

/* From the least detailed to the most. */
enum kind { OTHER, SIZES, LAUNCH_TIMES, MIXED, OPERATIONS, KERNELS, SHAPES, TRACE, KINDS };

struct summary {
    enum kind kind;
    struct km_record record;
};

struct reader {
    struct km_profile *profile;
    const char *file;
    int rank;
    struct km_stats_table table;
    size_t table_number, runs[KINDS]; /* the tables of each kind that have had rows */
    struct km_index names;            /* in the present table */
    struct summary *summaries;
    size_t summary_count;
    struct km_recording recording;
    struct km_transfers transfers[KINDS][KM_DIRECTIONS];
    enum kind best;                           /* that has kernels */
    double listed[KINDS], least_whole[KINDS]; /* seconds: of the rows, and as their shares imply */
    size_t damaged_line;
    bool rounded_shared, cut_names;
};

static enum kind kind_of(const struct km_stats_table *table)
{
    const bool *has = table->has;
    if (has[KM_STAT_START] && has[KM_STAT_DURATION] && has[KM_STAT_GRID])
        return TRACE;
    if (!has[KM_STAT_COUNT] || has[KM_STAT_FOREIGN])
        return OTHER;
    if (!has[KM_STAT_TOTAL])
        return has[KM_STAT_SIZE]                        ? SIZES
               : has[KM_STAT_MEAN] && has[KM_STAT_NAME] ? LAUNCH_TIMES
                                                        : OTHER;
    if (has[KM_STAT_CATEGORY] || has[KM_STAT_GRID_XYZ])
        return has[KM_STAT_CATEGORY] ? MIXED : SHAPES;
    return has[KM_STAT_OPERATION] ? OPERATIONS : KERNELS;
}

/* Transfers */

/* "[CUDA memcpy HtoD]" or "[CUDA memcpy Host-to-Device]". An array is on the device. */
static enum km_direction direction_of(const char *name)
{
    const char *from = strrchr(name, ' ') + 1;
    const char *to = strstr(from, "to");
    if (!to)
        return strstr(name, "memset") ? KM_MEMSET : KM_DIRECTIONS;
    to += to[2] == '-' ? 3 : 2;
    if (*from == 'P' || (*from == 'D' && *to == 'D' && strstr(name, "Unified")))
        return KM_PEER_TO_PEER;
    if (*from == 'H')
        return *to == 'H' ? KM_HOST_TO_HOST : KM_HOST_TO_DEVICE;
    return *to == 'H' ? KM_DEVICE_TO_HOST : KM_DEVICE_TO_DEVICE;
}

/* Sizes have three decimals of their unit, so the throughput tells more of a small copy. */
static double bytes_of(const struct km_stats_table *table)
{
    const double *numbers = table->numbers;
    const double implied = round(numbers[KM_STAT_THROUGHPUT] * numbers[KM_STAT_DURATION]);
    const bool agrees = fabs(implied - numbers[KM_STAT_SIZE]) <= table->units[KM_STAT_SIZE] / 2000;
    return agrees ? implied : round(numbers[KM_STAT_SIZE]);
}

static void add_transfer(struct reader *reader, enum kind kind, const char *name, size_t count)
{
    const double *numbers = reader->table.numbers;
    const enum km_direction direction = direction_of(name);
    if (direction == KM_DIRECTIONS)
        return;
    /* Old versions head the operations "Name", as they do the kernels. */
    struct km_transfers *sum = &reader->transfers[kind == KERNELS ? OPERATIONS : kind][direction];
    sum->count += count;
    sum->bytes += bytes_of(&reader->table);
    sum->seconds += numbers[kind == TRACE ? KM_STAT_DURATION : KM_STAT_TOTAL];
}

/* Times and sizes are two tables, and may be two files. One fills in what the other lacks. */
static void merge(struct km_transfers *sum, struct km_transfers more)
{
    if (sum->count == more.count && km_known(sum->bytes) != km_known(more.bytes) &&
        km_known(sum->seconds) != km_known(more.seconds))
        *sum = (struct km_transfers){more.count, fmax(sum->bytes, more.bytes),
                                     fmax(sum->seconds, more.seconds)};
    else if (more.count)
        *sum = (struct km_transfers){sum->count + more.count, sum->bytes + more.bytes,
                                     sum->seconds + more.seconds};
}

static bool add_transfers(struct reader *reader)
{
    bool any = false;
    for (enum km_direction direction = 0; direction < KM_DIRECTIONS; direction++) {
        struct km_transfers sum = reader->transfers[TRACE][direction];
        if (!sum.count) {
            sum =
                reader
                    ->transfers[reader->transfers[OPERATIONS][direction].count ? OPERATIONS : MIXED]
                               [direction];
            const struct km_transfers sizes = reader->transfers[SIZES][direction];
            if (!sum.count || sum.count == sizes.count)
                merge(&sum, sizes);
        }
        merge(&reader->profile->transfers[direction], sum);
        any |= sum.count > 0;
    }
    return any;
}

/* Kernels */

static int whole(double number)
{
    return number <= INT32_MAX ? (int)lround(number) : KM_UNKNOWN;
}

static void read_dimensions(const struct km_stats_table *table, enum km_stat x, enum km_stat xyz,
                            int dimensions[3])
{
    char *text = (char *)table->texts[xyz];
    for (int axis = 0; axis < 3; axis++)
        dimensions[axis] = whole(table->has[xyz] ? fabs((double)strtol(text, &text, 10))
                                                 : table->numbers[(int)x + axis]);
    if (dimensions[0] < 1 || dimensions[1] < 1 || dimensions[2] < 1)
        memset(dimensions, 0, 3 * sizeof *dimensions);
}

/* nsys cuts a name at 100 characters. With its brackets closed, it can be shortened like any other.
 */
static const char *name_of(struct reader *reader, const char *name)
{
    if (!km_text_ends(name, "\xe2\x80\xa6") && !km_text_ends(name, "..."))
        return km_profile_text(reader->profile, name);
    const size_t length = strlen(name) - 3;
    char *closed = km_alloc(2 * length + 4, 1);
    char *end = stpcpy(mempcpy(closed, name, length), "...");
    size_t depth = 0;
    for (size_t i = length; i-- > 0;) {
        depth += name[i] == '>' || name[i] == ')';
        if ((name[i] == '<' || name[i] == '(') && depth)
            depth--;
        else if (name[i] == '<' || name[i] == '(')
            *end++ = name[i] == '<' ? '>' : ')';
    }
    const char *kept = km_profile_text(reader->profile, closed);
    free(closed);
    reader->cut_names = true;
    return kept;
}

static struct km_record record_of(struct reader *reader, enum kind kind, const char *name)
{
    struct km_record record = km_blank_record();
    char run[32];
    snprintf(run, sizeof run, "run %zu", reader->runs[kind]);
    record.name = name_of(reader, name);
    record.rank = reader->rank;
    record.process = reader->runs[kind] > 1 ? km_profile_text(reader->profile, run) : NULL;
    read_dimensions(&reader->table, KM_STAT_GRID, KM_STAT_GRID_XYZ, record.launch.grid);
    read_dimensions(&reader->table, KM_STAT_BLOCK, KM_STAT_BLOCK_XYZ, record.launch.block);
    reader->best = kind > reader->best ? kind : reader->best;
    return record;
}

/* Where and when a row of a trace ran. */
struct place {
    int device;
    size_t lane;
    int64_t start_ns;
    char gpu[64]; /* "GPU 1", or "run 2 GPU 1" */
};

/* A GPU is "Tesla T4 (0)". */
static struct place place_of(struct reader *reader)
{
    struct place place = {.start_ns =
                              llround(fmin(reader->table.numbers[KM_STAT_START] * 1e9, 1e18))};
    struct km_device gpu = {0};
    km_text_copy(gpu.name, sizeof gpu.name, reader->table.texts[KM_STAT_DEVICE]);
    char *bracket = strrchr(gpu.name, '(');
    const long number = bracket ? strtol(bracket + 1, NULL, 10) : 0;
    if (bracket && bracket > gpu.name)
        bracket[-1] = '\0';
    if (reader->runs[TRACE] > 1)
        snprintf(place.gpu, sizeof place.gpu, "run %zu GPU %ld", reader->runs[TRACE], number);
    else
        snprintf(place.gpu, sizeof place.gpu, "GPU %ld", number);
    place.device = km_profile_add_gpu(reader->profile, &gpu);
    place.lane = km_recording_lane(&reader->recording, place.gpu, reader->rank, place.device, 0);
    return place;
}

static void record_transfer(struct reader *reader, const char *name)
{
    const struct km_stats_table *table = &reader->table;
    const struct place place = place_of(reader);
    const bool pageable = km_text_equal(table->texts[KM_STAT_FROM], "Pageable") ||
                          km_text_equal(table->texts[KM_STAT_TO], "Pageable");
    if (direction_of(name) != KM_DIRECTIONS)
        km_recording_add(&reader->recording, place.lane,
                         km_transfer_activity(direction_of(name), pageable), place.start_ns,
                         table->numbers[KM_STAT_DURATION]);
}

static void add_launch(struct reader *reader, const char *name)
{
    const struct km_stats_table *table = &reader->table;
    const struct place place = place_of(reader);
    struct km_record record = record_of(reader, TRACE, name);
    record.process = strcmp(place.gpu, "GPU 0") != 0 ? place.gpu : NULL;
    record.device = place.device;
    record.seconds = table->numbers[KM_STAT_DURATION];
    record.launch.registers = whole(table->numbers[KM_STAT_REGISTERS]);
    record.launch.static_shared = whole(table->numbers[KM_STAT_STATIC]);
    record.launch.dynamic_shared = whole(table->numbers[KM_STAT_DYNAMIC]);
    /* Each of the two is within half of its third decimal. */
    record.launch.shared_error = (int)fmax(whole(floor(table->units[KM_STAT_STATIC] / 1000)), 0);
    reader->rounded_shared |= record.launch.shared_error > 1;
    km_recording_add_kernel(&reader->recording, place.lane,
                            km_profile_add_launch(reader->profile, &record), place.start_ns,
                            record.seconds);
}

static void keep_summary(struct reader *reader, enum kind kind, const char *name, size_t count)
{
    const double *numbers = reader->table.numbers;
    struct km_record record = record_of(reader, kind, name);
    const double total =
        kind == LAUNCH_TIMES ? numbers[KM_STAT_MEAN] * (double)count : numbers[KM_STAT_TOTAL];
    record.summary = (struct km_summary){count, total, numbers[KM_STAT_MIN], numbers[KM_STAT_MAX]};
    /* Each row of these is another kernel, even where the names were cut to the same text. */
    const size_t known = reader->names.count;
    if ((kind == KERNELS || kind == MIXED) &&
        km_index_add(&reader->names, name, strlen(name)) < known) {
        char *apart = km_format("%s (line %zu)", record.name, reader->table.rows.lines->number);
        record.name = km_profile_text(reader->profile, apart);
        free(apart);
    }
    *KM_APPEND(reader->summaries, reader->summary_count) = (struct summary){kind, record};
}

/* Files */

/* A share is within a point of the truth, since some versions drop its decimals. */
static void count_row(struct reader *reader, enum kind kind, bool is_transfer)
{
    const double *numbers = reader->table.numbers;
    const double share = numbers[KM_STAT_SHARE];
    if (reader->table_number != reader->table.number) {
        reader->table_number = reader->table.number;
        km_index_free(&reader->names);
        reader->names = (struct km_index){0};
        reader->runs[kind] += kind != KERNELS || !is_transfer;
        if (kind != KERNELS || !is_transfer)
            reader->least_whole[kind] +=
                numbers[KM_STAT_TOTAL] * 100 / (share + (share == floor(share) ? 1 : 0.1));
    }
    if (kind != KERNELS || !is_transfer)
        reader->listed[kind] += numbers[KM_STAT_TOTAL];
}

static void read_row(struct reader *reader)
{
    const struct km_stats_table *table = &reader->table;
    const enum kind kind = kind_of(table);
    const double count = kind == TRACE ? 1 : table->numbers[KM_STAT_COUNT];
    if (kind == OTHER)
        return;
    if (table->damaged || !(count >= 1 && count <= 1e12)) {
        reader->damaged_line =
            reader->damaged_line ? reader->damaged_line : table->rows.lines->number;
        return;
    }
    const char *name = table->texts[table->has[KM_STAT_NAME] ? KM_STAT_NAME : KM_STAT_OPERATION];
    const bool is_transfer = km_text_starts(name, "[CUDA ");
    count_row(reader, kind, is_transfer);
    if (is_transfer && kind == TRACE)
        record_transfer(reader, name);
    if (is_transfer)
        add_transfer(reader, kind, name, (size_t)count);
    else if (kind == TRACE)
        add_launch(reader, name);
    else if (kind == MIXED ? strcmp(table->texts[KM_STAT_CATEGORY], "CUDA_KERNEL") == 0
                           : kind != SIZES && kind != OPERATIONS)
        keep_summary(reader, kind, name, (size_t)count);
}

static void add_notes(const struct reader *reader)
{
    struct km_profile *profile = reader->profile;
    if (reader->damaged_line)
        km_profile_add_gap(profile, "%s: line %zu is cut or damaged, and is left out", reader->file,
                           reader->damaged_line);
    else if (reader->listed[reader->best] < reader->least_whole[reader->best])
        km_profile_add_gap(
            profile, "%s lacks some of its kernels: the shares of its rows do not add up to 100%%",
            reader->file);
    if (reader->cut_names)
        km_profile_add_note(profile,
                            "%s cuts long names short; `nsys stats --format csv` keeps them whole",
                            reader->file);
    if (reader->rounded_shared)
        km_profile_add_note(profile,
                            "%s rounds shared memory, so a size may be a kilobyte off; the report "
                            "itself has every digit",
                            reader->file);
}

static bool conclude(struct reader *reader, struct km_error *error)
{
    for (size_t i = 0; i < reader->summary_count; i++) {
        struct summary *summary = &reader->summaries[i];
        if (summary->kind != reader->best)
            continue;
        summary->record.device = km_profile_add_gpu(reader->profile, &(struct km_device){0});
        km_profile_add_launch(reader->profile, &summary->record);
    }
    if (!add_transfers(reader) && !reader->best)
        return reader->damaged_line
                   ? km_fail(error,
                             "line %zu does not fit the titles above it; give the table as nsys "
                             "printed it",
                             reader->damaged_line)
                   : km_fail(error,
                             "is the output of `nsys stats`, but has no table of kernels; give the "
                             "report "
                             "itself, or the output of `nsys stats --report cuda_gpu_trace`");
    km_recording_finish(&reader->recording, reader->profile);
    add_notes(reader);
    return true;
}

static bool read_stats(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    if (!km_input_as_text(input, error))
        return false;
    struct km_line_reader lines = {input->stream};
    struct reader reader = {profile, input->name, KM_UNKNOWN};
    reader.table.rows.lines = &lines;
    km_profile_source(profile)->timing = KM_TIMING_TRACE;
    while (km_stats_next(&reader.table)) {
        if (lines.labelled && lines.rank != reader.rank) {
            reader.rank = lines.rank;
            memset(reader.runs, 0, sizeof reader.runs);
        }
        read_row(&reader);
        if (reader.summary_count > MOST_SUMMARIES || profile->device_count > MOST_GPUS ||
            reader.recording.lane_keys.count > MOST_GPUS)
            lines.limit = "there are more than the limit of a million summaries or 1,024 GPUs";
    }
    const bool ok = lines.limit ? km_fail(error, "line %zu: %s", lines.number, lines.limit)
                                : conclude(&reader, error);
    free(reader.summaries);
    km_recording_free(&reader.recording);
    km_index_free(&reader.names);
    km_stats_free(&reader.table);
    km_line_reader_free(&lines);
    return ok;
}

static bool recognises(const struct km_input *input)
{
    static const char *const signs[][2] = {{"total time", "instances"}, {"total time", "stddev"},
                                           {"total time", "num calls"}, {"tavg", "kavg"},
                                           {"corrid", "duration"},      {"total", "[cuda mem"},
                                           {"total", "[cuda unified"}};
    for (size_t i = 0; i < KM_COUNT(signs); i++)
        if (km_input_mentions_in_any_case(input, signs[i][1]) &&
            km_input_mentions_in_any_case(input, signs[i][0]))
            return !km_input_mentions(input, "GPU activities");
    return false;
}

const struct km_format km_format_nsys_stats = {"Nsight Systems statistics", recognises, read_stats};
