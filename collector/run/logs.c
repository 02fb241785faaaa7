#include "collector/run/logs.h"

#include <stdlib.h>
#include <string.h>

#include "collector/run/fields.h"
#include "collector/run/folder.h"
#include "collector/run/gpu.h"
#include "collector/run/rank.h"
#include "collector/run/rounds.h"
#include "model/timeline/recording.h"

/* A trace gives no kernel fewer registers than this, while the function's own attribute may. */
enum { FEWEST_REGISTERS = 16 };

struct shape {
    int device;
    bool traced;
    struct km_record record;
    struct km_history history;
    const struct shape *twin; /* the first that is the same launch; it has the history of all */
};

struct process {
    int pid, rank, ranks;
    const char *host, *name;
    int gpus[KM_MOST_GPUS];     /* the profile's index plus one, by CUDA's */
    size_t lanes[KM_MOST_GPUS]; /* of the timeline, plus one */
    struct shape *shapes;
    size_t shape_count;
    struct km_rounds rounds;
    long long unrecorded[2]; /* of plain launches, and of kernels in graphs */
    long long stolen_ns;     /* by counting, which the timeline leaves out */
    long long counted_at;    /* where in the timeline the next counted launch goes */
    const char *counting;
    bool ended;
};

struct reader {
    struct km_profile *profile;
    struct process process;
    struct km_outcome outcome;
    struct km_recording recording;
    struct km_index ranks;
    int job_size, counted_processes;
    long long untimed, estimated;
    bool unlike;
};

static struct shape *shape_in(struct reader *reader, char **fields)
{
    const int number = km_field_int(fields);
    return number >= 0 && (size_t)number < reader->process.shape_count
               ? &reader->process.shapes[number]
               : NULL;
}

/* The first pass: who launched what */

static void take_process(void *context, char *fields)
{
    struct reader *reader = context;
    struct process *process = &reader->process;
    process->pid = km_field_int(&fields);
    process->rank = km_field_int(&fields);
    process->ranks = km_field_int(&fields);
    process->host = km_profile_text(reader->profile, km_field_text(&fields));
    process->name = km_profile_text(reader->profile, km_field_text(&fields));
}

static void take_cupti(void *context, char *fields)
{
    struct reader *reader = context;
    km_profile_add_setting(reader->profile, "cupti", km_field_text(&fields));
}

static void take_passes(void *context, char *fields)
{
    struct reader *reader = context;
    reader->outcome.chip = km_profile_text(reader->profile, km_field_text(&fields));
    km_profile_add_setting(reader->profile, "chip", reader->outcome.chip);
    km_profile_add_setting(reader->profile, "passes", km_field_text(&fields));
}

static void take_note(void *context, char *fields)
{
    struct reader *reader = context;
    km_profile_add_note(reader->profile, "%s", fields);
}

static void take_gap(void *context, char *fields)
{
    struct reader *reader = context;
    km_profile_add_gap(reader->profile, "%s", fields);
}

static void take_own(void *context, char *fields)
{
    struct reader *reader = context;
    reader->outcome.own_cupti = km_profile_text(reader->profile, fields);
}

static void take_trouble(void *context, char *fields)
{
    struct reader *reader = context;
    const int trouble = km_field_int(&fields);
    const int device = km_field_int(&fields);
    reader->outcome.trouble =
        trouble > 0 && trouble <= KM_TROUBLE_BUSY ? (enum km_trouble)trouble : KM_TROUBLE_WRONG;
    reader->outcome.trouble_text = km_profile_text(reader->profile, fields);
    km_profile_add_note(reader->profile, "counting on GPU %d was given up: %s", device, fields);
}

static void take_failure(void *context, char *fields)
{
    struct reader *reader = context;
    reader->outcome.failure = km_profile_text(reader->profile, fields);
    reader->process.ended = true;
}

static void take_end(void *context, char *fields)
{
    struct reader *reader = context;
    for (size_t i = 0; i < KM_COUNT(reader->process.unrecorded); i++)
        reader->process.unrecorded[i] += km_field_long(&fields);
    reader->process.ended = true;
}

static void take_shape(void *context, char *fields)
{
    struct reader *reader = context;
    struct shape *shape = KM_APPEND(reader->process.shapes, reader->process.shape_count);
    struct km_record *record = &shape->record;
    const int device = km_field_int(&fields);
    shape->device = device >= 0 && device < KM_MOST_GPUS ? device : 0;
    *record = km_blank_record();
    km_field_launch(&fields, &record->launch);
    if (!(km_volume(record->launch.cluster) > 1))
        memset(record->launch.cluster, 0, sizeof record->launch.cluster);
    const char *range = km_field_text(&fields);
    record->range = *range ? km_profile_text(reader->profile, range) : NULL;
    record->mangled = km_profile_text(reader->profile, *fields ? fields : "unnamed kernel");
}

static long long note_time(struct shape *shape, char **fields)
{
    const long long ns = km_field_long(fields);
    if (ns >= 0)
        km_history_add(&shape->history, (double)ns);
    return ns;
}

static void note_launch(void *context, char *fields)
{
    struct shape *shape = shape_in(context, &fields);
    if (!shape)
        return;
    shape->traced = true;
    note_time(shape, &fields);
}

static void note_sample(void *context, char *fields)
{
    struct reader *reader = context;
    struct shape *shape = shape_in(reader, &fields);
    if (!shape)
        return;
    const long long ns = note_time(shape, &fields);
    const long long round = km_field_long(&fields);
    const unsigned flags = (unsigned)km_field_int(&fields);
    shape->history.varied |= (flags & KM_PIECE_VARIED) != 0;
    if (round > 0)
        km_rounds_add(&reader->process.rounds, round, flags, ns, fields, reader->profile);
}

static bool uses(const struct process *process, int device)
{
    for (size_t i = 0; i < process->shape_count; i++)
        if (process->shapes[i].device == device)
            return true;
    return false;
}

/* Between the passes */

/* A counted launch is not traced, and takes from its traced twins what only they know. */
static void complete_counted_shapes(struct process *process)
{
    struct km_index keys = {0};
    struct shape **twins = km_alloc(process->shape_count, sizeof *twins);
    for (int traced = 1; traced >= 0; traced--) {
        for (size_t i = 0; i < process->shape_count; i++) {
            struct shape *shape = &process->shapes[i];
            if (shape->traced != traced)
                continue;
            struct {
                const char *name;
                int device;
                struct km_launch launch;
            } key;
            memset(&key, 0, sizeof key);
            key.name = shape->record.mangled;
            key.device = shape->device;
            key.launch = shape->record.launch;
            key.launch.static_shared = key.launch.shared_config = 0;
            if (key.launch.registers < FEWEST_REGISTERS)
                key.launch.registers = FEWEST_REGISTERS;
            struct shape **twin = &twins[km_index_add(&keys, &key, sizeof key)];
            *twin = *twin ? *twin : shape;
            (*twin)->history.varied |= shape->history.varied;
            for (size_t j = 0; *twin != shape && j < shape->history.count; j++)
                km_history_add(&(*twin)->history, shape->history.ns[j]);
            shape->twin = *twin;
            if (!traced)
                shape->record.launch = (*twin)->record.launch;
        }
    }
    free(twins);
    km_index_free(&keys);
}

static void name_processes(struct reader *reader)
{
    struct process *process = &reader->process;
    int used = 0;
    for (int device = 0; device < KM_MOST_GPUS; device++)
        used += uses(process, device);
    for (size_t i = 0; i < process->shape_count; i++) {
        struct shape *shape = &process->shapes[i];
        const bool in_job = process->rank >= 0;
        char gpu[16] = "";
        if (used > 1)
            snprintf(gpu, sizeof gpu, " GPU %d", shape->device);
        char *text = km_format("%s[%s%s%d]%s", process->name, in_job ? process->host : "",
                               in_job ? ":" : "", process->pid, gpu);
        shape->record.process = km_profile_text(reader->profile, text);
        shape->record.rank = process->rank;
        free(text);
    }
}

/* The second pass: the launches */

static void take_gpu(void *context, char *fields)
{
    struct reader *reader = context;
    struct km_device gpu;
    const int index = km_gpu_parse(fields, &gpu);
    if (index >= 0 && uses(&reader->process, index))
        reader->process.gpus[index] = km_profile_add_gpu(reader->profile, &gpu) + 1;
}

static int gpu_of(struct reader *reader, int device)
{
    int *gpu = &reader->process.gpus[device];
    if (!*gpu)
        *gpu = km_profile_add_gpu(reader->profile, &(struct km_device){0}) + 1;
    return *gpu - 1;
}

static size_t lane_of(struct reader *reader, int device)
{
    struct process *process = &reader->process;
    char name[16];
    if (!process->lanes[device]) {
        snprintf(name, sizeof name, "GPU %d", device);
        process->lanes[device] =
            1 + km_recording_lane(&reader->recording, km_profile_text(reader->profile, name),
                                  process->rank, gpu_of(reader, device), (uint32_t)process->pid);
    }
    return process->lanes[device] - 1;
}

static void add_launch(struct reader *reader, const struct shape *shape, struct km_record *record,
                       long long ns, long long start)
{
    record->device = gpu_of(reader, shape->device);
    record->seconds = ns < 0 ? (double)NAN : 1e-9 * (double)ns;
    km_recording_add_kernel(&reader->recording, lane_of(reader, shape->device),
                            km_profile_add_launch(reader->profile, record), start, record->seconds);
    reader->untimed += ns < 0;
    reader->outcome.launches++;
}

static void take_launch(void *context, char *fields)
{
    struct reader *reader = context;
    const struct shape *shape = shape_in(reader, &fields);
    if (!shape)
        return;
    struct km_record record = shape->record;
    const long long ns = km_field_long(&fields);
    add_launch(reader, shape, &record, ns, km_field_long(&fields) - reader->process.stolen_ns);
    reader->process.unrecorded[km_field_int(&fields) == 1]--;
}

static void take_counting(void *context, char *fields)
{
    struct reader *reader = context;
    reader->process.counting = km_profile_demangle(reader->profile, fields);
}

static void take_resume(void *context, char *fields)
{
    struct process *process = &((struct reader *)context)->process;
    const long long start = km_field_long(&fields);
    long long end = start;
    while (*fields)
        end = km_field_long(&fields);
    process->counting = NULL;
    process->counted_at = start - process->stolen_ns;
    process->stolen_ns += end > start ? end - start : 0;
}

/* A patched kernel, or one whose counting failed, has no time of its own, and takes that of its
 * like. */
static long long time_of(struct reader *reader, const struct shape *shape, long long round,
                         unsigned flags)
{
    const struct km_history *times = &shape->twin->history;
    const long long ns = flags & (KM_PIECE_UNLIKE | KM_PIECE_OTHER_STRUCT)
                             ? -1
                             : km_rounds_time(&reader->process.rounds, round);
    reader->estimated += flags & KM_PIECE_FAILED && times->count > 0;
    return ns < 0 && times->count > 0 ? llround(times->sum / (double)times->count) : ns;
}

static void take_sample(void *context, char *fields)
{
    struct reader *reader = context;
    struct process *process = &reader->process;
    const struct shape *shape = shape_in(reader, &fields);
    if (!shape)
        return;
    struct km_record record = shape->record;
    long long ns = km_field_long(&fields);
    const long long round = km_field_long(&fields);
    const unsigned flags = (unsigned)km_field_int(&fields);
    record.warm_up = flags & KM_PIECE_WARM_UP;
    if (flags & KM_PIECE_FIRST)
        reader->unlike |= !km_rounds_join(&process->rounds, round, &shape->twin->history, &record);
    ns = ns < 0 ? time_of(reader, shape, round, flags) : ns;
    add_launch(reader, shape, &record, ns, process->counted_at);
    process->counted_at += ns;
    process->stolen_ns -= ns;
    reader->outcome.samples++;
}

static void take_transfer(void *context, char *fields)
{
    struct reader *reader = context;
    const int direction = km_field_int(&fields);
    const long long bytes = km_field_long(&fields);
    const double seconds = 1e-9 * (double)km_field_long(&fields);
    const long long start = km_field_long(&fields) - reader->process.stolen_ns;
    const int device = km_field_int(&fields);
    if (direction < 0 || direction >= KM_DIRECTIONS || bytes < 0 || seconds < 0)
        return;
    km_profile_add_transfer(reader->profile, (enum km_direction)direction, (double)bytes, seconds);
    if (device >= 0 && device < KM_MOST_GPUS && reader->process.gpus[device])
        km_recording_add(
            &reader->recording, lane_of(reader, device),
            km_transfer_activity((enum km_direction)direction, km_field_int(&fields) == 1), start,
            seconds);
}

static void tally(struct reader *reader)
{
    const struct process *process = &reader->process;
    reader->outcome.processes++;
    reader->outcome.cut_short += !process->ended;
    reader->counted_processes += process->stolen_ns != 0;
    if (process->counting)
        reader->outcome.died_counting = process->counting;
    for (size_t i = 0; i < KM_COUNT(process->unrecorded); i++)
        reader->outcome.missing += process->unrecorded[i] > 0 ? process->unrecorded[i] : 0;
    if (process->rank >= 0) {
        km_index_add(&reader->ranks, &process->rank, sizeof process->rank);
        reader->job_size = process->ranks;
    }
}

static void read_log(struct reader *reader, FILE *stream)
{
    static const struct km_line_kind first[] = {{"launch", note_launch},
                                                {"sample", note_sample},
                                                {"gap", take_gap},
                                                {"own", take_own},
                                                {"trouble", take_trouble},
                                                {"shape", take_shape},
                                                {"process", take_process},
                                                {"cupti", take_cupti},
                                                {"passes", take_passes},
                                                {"note", take_note},
                                                {"failure", take_failure},
                                                {"end", take_end},
                                                {0}};
    static const struct km_line_kind second[] = {
        {"launch", take_launch},    {"transfer", take_transfer}, {"sample", take_sample},
        {"gpu", take_gpu},          {"replay", take_counting},   {"pass", take_counting},
        {"prepare", take_counting}, {"resume", take_resume},     {0}};
    reader->process = (struct process){.rank = KM_UNKNOWN, .host = "", .name = ""};
    km_lines_read(stream, first, reader);
    complete_counted_shapes(&reader->process);
    name_processes(reader);
    if (fseek(stream, 0, SEEK_SET) == 0)
        km_lines_read(stream, second, reader);
    tally(reader);
    for (size_t i = 0; i < reader->process.shape_count; i++)
        free(reader->process.shapes[i].history.ns);
    free(reader->process.shapes);
    km_rounds_free(&reader->process.rounds);
}

static void note_gaps(const struct reader *reader, const struct km_plan *plan)
{
    struct km_profile *profile = reader->profile;
    const struct km_outcome *outcome = &reader->outcome;
    if (outcome->failure && outcome->launches > 0)
        km_profile_add_gap(profile, "a process was not measured in full: %s", outcome->failure);
    if (outcome->cut_short && outcome->launches > 0)
        km_profile_add_gap(profile, "launches may be missing: " KM_CUT_SHORT);
    if (reader->untimed)
        km_profile_add_gap(
            profile, "%lld of the launches got no time, %s", reader->untimed,
            plan->way.tracing == KM_TRACING_NEVER
                ? "since this way of measuring times only those that it counts"
                : "because they had not ended when the program did, or because counting failed");
    if (outcome->missing)
        km_profile_add_gap(profile,
                           "the trace lacks %lld of the %lld launches; CUPTI lost them, or "
                           "another profiler, such as torch.profiler, took them",
                           outcome->missing, outcome->missing + (long long)outcome->launches);
    if (km_own_rank().ranks == 0 && reader->ranks.count < (size_t)reader->job_size)
        km_profile_add_gap(profile, "only %zu of %d ranks reported; " KM_REMOTE_RANKS,
                           reader->ranks.count, reader->job_size);
    if (reader->estimated)
        km_profile_add_note(profile,
                            "counting failed for %lld of the launches, so each was given the "
                            "mean time of its kernel's other launches",
                            reader->estimated);
    if (reader->unlike)
        km_profile_add_note(profile,
                            "some counts were left out, because each launch gave one group of "
                            "counters and the launches did different work; to count them all in "
                            "one launch, " KM_CURE_REPLAY);
}

struct km_outcome km_logs_read(const char *folder, const struct km_plan *plan,
                               struct km_profile *profile)
{
    struct reader reader = {profile};
    struct km_paths paths = km_folder_list(folder, KM_LOG_EXTENSION);
    for (size_t i = 0; i < paths.count; i++) {
        FILE *stream = fopen(paths.items[i], "re");
        if (stream) {
            read_log(&reader, stream);
            fclose(stream);
        }
    }
    note_gaps(&reader, plan);
    /* Missing launches would show as idle time, and counted processes no longer share a clock. */
    if (!profile->incomplete && !plan->start_stop &&
        (reader.counted_processes == 0 || reader.outcome.processes == 1))
        km_recording_finish(&reader.recording, profile);
    km_recording_free(&reader.recording);
    km_paths_free(&paths);
    km_index_free(&reader.ranks);
    return reader.outcome;
}
