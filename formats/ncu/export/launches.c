/* Gathers the values of each launch, settles numbers that read two ways, and adds the launch. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ncu/export/launches.h"
#include "formats/ncu/export/units.h"
#include "model/metrics/launch.h"
#include "model/metrics/registry.h"
#include "model/unknown.h"
#include "support/text.h"

enum { MOST_NAMES = 1 << 18, MOST_GPUS = 1024 };

#define WITH_BASE_UNITS "`ncu --print-units base` prints every digit"

/* Headings */

static bool is_duration(const struct km_metric_name *name)
{
    return km_metric_quantity(name) == KM_Q_NANOSECONDS;
}

static bool describes_launch(const struct km_metric_name *name)
{
    return km_metric_quantity(name) >= KM_Q_GRID && km_metric_quantity(name) <= KM_Q_OPCODE_LIST;
}

/* Pascal's metrics, which have no suffix, have no unit either. */
static bool unit_suits(const struct km_metric_name *name, const char *unit)
{
    if (!strchr(name->text, '.'))
        return true;
    if (is_duration(name))
        return km_text_ends(unit, "s") || km_text_ends(unit, "second");
    return *unit || !strstr(name->text, "_bytes");
}

bool km_heading_init(struct km_launches *launches, const struct km_metric_label *label,
                     struct km_heading *heading, struct km_error *error)
{
    double factor;
    char *text = km_label_metric(label, &factor);
    const char *place = *label->item ? label->item : label->section;
    if (!text)
        text = km_format("%s%s%s", place, *place ? ": " : "", label->text);
    const struct km_metric_name *name = km_profile_metric(launches->profile, text, strlen(text));
    free(text);
    const double scale = km_unit_scale(label->unit);
    const bool suits = km_known(scale) && unit_suits(name, label->unit);
    size_t count = launches->slots.count;
    if (count == MOST_NAMES || launches->labels.count > MOST_NAMES)
        return km_fail(error, "there are more different metrics than the limit of %d", MOST_NAMES);
    *heading = (struct km_heading){
        .name = name,
        .scale = scale * factor,
        .slot = km_index_add(&launches->slots, &name, sizeof name),
        .wrong_unit = suits ? NULL : km_profile_text(launches->profile, label->unit),
        .kept = name->wanted || suits,
        .is_list = km_text_ends(name->text, "tpc_enabled"),
        .whole = scale == 1 &&
                 (km_text_ends(name->text, ".sum") || is_duration(name) ||
                  (describes_launch(name) && km_metric_row(name)->unit != KM_UNIT_PERCENT)),
    };
    if (heading->slot == count)
        *KM_APPEND(launches->positions, count) = SIZE_MAX;
    return true;
}

const struct km_heading *km_launches_heading(struct km_launches *launches,
                                             const struct km_metric_label *label,
                                             struct km_error *error)
{
    const char *const parts[] = {label->section, label->item, label->text, label->unit};
    size_t size = 0;
    for (size_t i = 0; i < KM_COUNT(parts); i++)
        size += strlen(parts[i]) + 1;
    char *end = launches->key = km_resize(launches->key, size, 1);
    for (size_t i = 0; i < KM_COUNT(parts); i++)
        end = stpcpy(end, parts[i]) + 1;
    size_t count = launches->labels.count;
    const size_t number = km_index_add(&launches->labels, launches->key, size);
    if (number < count)
        return &launches->headings[number];
    struct km_heading *heading = KM_APPEND(launches->headings, count);
    return km_heading_init(launches, label, heading, error) ? heading : NULL;
}

/* Values */

static struct km_held *newest(struct km_launches *launches)
{
    return &launches->held[launches->held_count - 1];
}

/* Reads a number and learns from it. Returns its instances, if any, or NULL if it is no number. */
static const char *read_number(struct km_launches *launches, const struct km_heading *heading,
                               const char *cell, size_t line, struct km_printed *number)
{
    const char *rest = km_printed_read(cell + (km_text_starts(cell, "(!) ") ? 4 : 0), number);
    if (!rest || (*rest && !strchr(" ;)", *rest)) || heading->is_list)
        return NULL;
    launches->point |= number->mark == '.';
    launches->comma |= number->mark == ',';
    number->value *= heading->scale;
    number->step *= heading->scale;
    launches->waiting |= number->doubt && heading->kept;
    if (!number->doubt || !heading->name->wanted)
        return rest;
    const bool is_count = heading->whole && !newest(launches)->record.summary.launches;
    if (!*launches->doubt || (!is_count && !launches->unsettled))
        snprintf(launches->doubt, sizeof launches->doubt, "line %zu: %.120s is \"%.*s\"", line,
                 heading->name->text, (int)(rest - cell), cell);
    launches->unsettled |= !is_count;
    return rest;
}

/* Sections repeat metrics. The copy with the most digits counts. */
static void keep(struct km_launches *launches, size_t slot, struct km_value value)
{
    size_t *position = &launches->positions[slot];
    if (*position < newest(launches)->first_value || *position >= launches->value_count ||
        launches->values[*position].name != value.name) {
        *position = launches->value_count;
        *KM_APPEND(launches->values, launches->value_count) = value;
    } else if (value.number.step < launches->values[*position].number.step) {
        launches->values[*position] = value;
    }
}

/* Reads " (FFMA: 13107200; LDS: 1894400)". */
static bool add_instances(struct km_launches *launches, const struct km_heading *parent,
                          const char *list, size_t line, struct km_error *error)
{
    while (list && (km_text_starts(list, " (") || km_text_starts(list, "; "))) {
        const char *id = list + 2;
        const size_t length = strcspn(id, ":;");
        char name[512];
        if (!km_text_starts(id + length, ": ") ||
            (isdigit((unsigned char)*id) && !launches->profile->keep_instances) ||
            snprintf(name, sizeof name, "%s[%.*s]", parent->name->text, (int)length, id) >=
                (int)sizeof name)
            return true;
        struct km_heading heading;
        struct km_printed number;
        if (!km_heading_init(launches, &(struct km_metric_label){"", "", name, ""}, &heading,
                             error))
            return false;
        heading.scale = parent->scale;
        heading.whole = km_metric_quantity(parent->name) == KM_Q_OPCODE_LIST;
        list = read_number(launches, &heading, id + length + 2, line, &number);
        if (list && heading.kept)
            keep(launches, heading.slot, (struct km_value){heading.name, number});
    }
    return true;
}

/* The command line lists instances after a value, and the GUI counts them. */
static bool starts_instances(const char *text)
{
    return km_text_starts(text, " (") || km_text_starts(text, " {");
}

static bool is_absent(const char *cell)
{
    static const char *const words[] = {"",    "n/a",  "(!) n/a", "(!) nan", "no data", "-nan(ind)",
                                        "nan", "-nan", "inf",     "-inf",    "#n/a",    "na"};
    for (size_t i = 0; i < KM_COUNT(words); i++)
        if (strncasecmp(cell, words[i], strlen(words[i])) == 0 &&
            (!cell[strlen(words[i])] || starts_instances(cell + strlen(words[i]))))
            return true;
    return false;
}

bool km_launches_add(struct km_launches *launches, const struct km_heading *heading,
                     const char *cell, size_t line, struct km_error *error)
{
    const struct km_metric_name *name = heading->name;
    struct km_value value = {name};
    if (!heading->kept && (launches->point || launches->comma))
        return true;
    const char *rest = read_number(launches, heading, cell, line, &value.number);
    if (!heading->kept || (!rest && is_absent(cell)))
        return true;
    if (heading->wrong_unit)
        return km_fail(error,
                       "line %zu: the unit of %s is \"%.40s\", which ncu does not write for it; "
                       "export the report again",
                       line, name->text, heading->wrong_unit);
    if (!rest || (*rest && !starts_instances(rest))) {
        if (name->wanted && !km_text_ends(name->text, "_name"))
            return km_fail(error,
                           "line %zu: %s is \"%.60s\", which is not a number; export the "
                           "report again",
                           line, name->text, cell);
        value = (struct km_value){name, {NAN}, km_profile_text(launches->profile, cell)};
        rest = NULL;
    }
    if (name->modelled && value.number.value > 1e6 && !value.number.doubt &&
        strstr(name->text, ".avg.pct_"))
        return km_fail(error,
                       "line %zu: %s is \"%.60s\" percent, as if a spreadsheet had taken "
                       "decimals for thousands; give the file as ncu wrote it",
                       line, name->text, cell);
    keep(launches, heading->slot, value);
    return !rest || add_instances(launches, heading, rest, line, error) ||
           km_fail_at(error, "line %zu", line);
}

bool km_launches_add_quoted(struct km_launches *launches, const char *metric, double value,
                            struct km_error *error)
{
    const struct km_heading *heading =
        km_launches_heading(launches, &(struct km_metric_label){"", "", metric, ""}, error);
    if (heading)
        keep(launches, heading->slot, (struct km_value){heading->name, {value, INFINITY}});
    return heading != NULL;
}

bool km_launches_add_summary(struct km_launches *launches, const struct km_heading *heading,
                             const char *const cells[3], size_t line, struct km_error *error)
{
    struct km_held *held = newest(launches);
    struct km_printed least;
    struct km_printed most;
    if (heading->kept && read_number(launches, heading, cells[0], line, &least) &&
        read_number(launches, heading, cells[1], line, &most)) {
        if (is_duration(heading->name)) {
            held->shortest = least;
            held->longest = most;
        }
        /* No launch had the mean of different register counts or sizes. */
        if (describes_launch(heading->name) && least.value != most.value)
            return true;
    }
    return km_launches_add(launches, heading, cells[2], line, error);
}

/* Launches */

static void settle(const struct km_launches *launches, struct km_printed *number)
{
    if (number->doubt == '.' ? launches->point : number->doubt == ',' && launches->comma) {
        number->value /= 1000;
        number->step /= 10;
        number->doubt = 0;
    }
}

/* A column has one scale for all launches, which leaves the small ones few digits or none. */
static bool is_coarse(const struct km_value *value)
{
    const struct km_printed *number = &value->number;
    const bool is_total = value->name->modelled && !strstr(value->name->text, ".p");
    const double harmless = number->value == 0 && is_total ? 1000 : 1; /* most zeros are true */
    return (is_total || is_duration(value->name)) && number->step > harmless &&
           number->value < 20 * number->step;
}

static void summarise(struct km_launches *launches, struct km_held *held, double mean)
{
    struct km_summary *summary = &held->record.summary;
    settle(launches, &held->shortest);
    settle(launches, &held->longest);
    summary->total = mean * (double)summary->launches;
    summary->min = held->shortest.value > 0 ? held->shortest.value / 1e9 : NAN;
    summary->max = held->longest.value > 0 ? held->longest.value / 1e9 : NAN;
    launches->uneven += summary->max > 1.5 * summary->min && summary->max - summary->min > 20e-6;
}

/* Turns values into metrics, and returns how many. A time that was rounded to 0 is unknown. */
static size_t list_metrics(struct km_launches *launches, struct km_value *values, size_t count)
{
    size_t listed = 0;
    launches->metrics = km_resize(launches->metrics, count + 1, sizeof *launches->metrics);
    for (size_t i = 0; i < count; i++) {
        settle(launches, &values[i].number);
        if (values[i].number.value != 0 || !is_duration(values[i].name))
            launches->metrics[listed++] =
                (struct km_metric){values[i].name, values[i].number.value, values[i].text};
    }
    return listed;
}

static bool add_cells(struct km_launches *launches, const struct km_row *row, bool wanted,
                      struct km_error *error)
{
    for (size_t i = 0; i < row->count; i++) {
        const struct km_heading *heading = &row->headings[i];
        if (heading->name && heading->name->wanted == wanted &&
            !km_launches_add(launches, heading, row->cells[i],
                             heading->line ? heading->line : row->line, error))
            return false;
    }
    return true;
}

/* These cells can fail only at the limit on names, which then leaves their instances out. */
static void complete_launch(void *context, struct km_sample *sample)
{
    struct km_launches *launches = context;
    struct km_error ignored;
    add_cells(launches, launches->row, false, &ignored);
    sample->metric_count = list_metrics(launches, launches->values, launches->value_count);
    sample->metrics = launches->metrics;
}

static void add_launch(struct km_launches *launches, struct km_held *held, size_t count)
{
    struct km_profile *profile = launches->profile;
    struct km_value *values = count ? launches->values + held->first_value : NULL;
    struct km_record *record = &held->record;
    bool coarse = false;
    record->metric_count = list_metrics(launches, values, count);
    for (size_t i = 0; i < count; i++)
        coarse |= is_coarse(&values[i]);
    record->metrics = launches->metrics;
    const struct km_sample sample = {launches->metrics, record->metric_count, NAN, false};
    km_sample_describe(&sample, &record->launch, &held->gpu);
    if (held->is_gpu) {
        launches->gpu = held->gpu;
        return;
    }
    if (held->follows_gpu)
        held->gpu = launches->gpu;
    launches->failed += record->launch.registers == KM_UNKNOWN && !record->launch.block[0] &&
                        held->gpu.compute_capability && !km_known(km_sample_seconds(&sample));
    launches->rounded_shared |=
        !km_settle_shared(values, count, held->gpu.compute_capability, &record->launch);
    if (record->summary.launches)
        summarise(launches, held, km_sample_seconds(&sample));
    /* A failed launch lacks the attributes of its GPU. */
    const bool inherits = launches->count && !record->launch.block[0] && !*held->gpu.name &&
                          held->gpu.compute_capability == launches->capability;
    if (!inherits && profile->device_count < MOST_GPUS)
        launches->device = km_profile_add_gpu(profile, &held->gpu);
    launches->capability = held->gpu.compute_capability;
    record->device = launches->device;
    km_profile_add_launch(profile, record);
    launches->count++;
    launches->coarse += coarse;
}

static void release(struct km_launches *launches)
{
    for (size_t i = 0; i < launches->held_count; i++) {
        struct km_held *held = &launches->held[i];
        const size_t end =
            i + 1 < launches->held_count ? held[1].first_value : launches->value_count;
        add_launch(launches, held, end - held->first_value);
    }
    launches->held_count = launches->value_count = 0;
    launches->waiting = false;
}

struct km_held *km_launches_start(struct km_launches *launches)
{
    if (!launches->waiting || launches->point || launches->comma)
        release(launches);
    struct km_held *held = KM_APPEND(launches->held, launches->held_count);
    held->record = km_blank_record();
    held->record.rank = launches->rank;
    held->first_value = launches->value_count;
    return held;
}

/* Most cells matter only until one has shown the decimal mark, and for a typical launch. */
bool km_launches_add_row(struct km_launches *launches, const struct km_row *row,
                         struct km_error *error)
{
    if (!add_cells(launches, row, true, error))
        return false;
    if (launches->held_count > 1 || (!launches->point && !launches->comma))
        return add_cells(launches, row, false, error);
    launches->row = row;
    launches->held->record.complete = complete_launch;
    launches->held->record.reader = launches;
    release(launches);
    return true;
}

bool km_launches_end_table(struct km_launches *launches, struct km_error *error)
{
    if (*launches->doubt && launches->point && launches->comma)
        return km_fail(error,
                       "%s, which reads two ways, and the file has both decimal points and "
                       "decimal commas; export it again with LC_ALL=C",
                       launches->doubt);
    if (launches->unsettled && !launches->point && !launches->comma)
        return km_fail(error,
                       "%s, and nothing in the file says whether that separates thousands "
                       "or decimals; export it again with LC_ALL=C",
                       launches->doubt);
    if (launches->profile->device_count >= MOST_GPUS)
        return km_fail(error, "describes more kinds of GPU than the limit of %d", MOST_GPUS);
    release(launches);
    launches->point = launches->comma = launches->unsettled = false;
    *launches->doubt = '\0';
    return true;
}

void km_launches_add_notes(const struct km_launches *launches)
{
    struct km_profile *profile = launches->profile;
    const char *file = launches->file;
    if (launches->cut)
        km_profile_add_gap(profile,
                           "%s is cut inside a table, so launches or metrics may be missing", file);
    if (launches->strays)
        km_profile_add_gap(profile, "%s: line %zu names no launch and is left out (%zu in all)",
                           file, launches->first_stray, launches->strays);
    if (launches->failed)
        km_profile_add_gap(profile, "%s: the profiler recorded nothing for %zu of its %zu launches",
                           file, launches->failed, launches->count);
    if (launches->odd_capability)
        km_profile_add_note(profile, "%s: \"%.40s\" is not a compute capability, and is ignored",
                            file, launches->odd_capability);
    if (launches->rounded_shared)
        km_profile_add_note(
            profile, "%s rounds shared memory, so a size may be a few bytes off; " WITH_BASE_UNITS,
            file);
    if (launches->coarse)
        km_profile_add_note(profile,
                            "%s gives a time or count of %zu of its %zu launches to under "
                            "two digits; " WITH_BASE_UNITS,
                            file, launches->coarse, launches->count);
    if (launches->uneven)
        km_profile_add_note(profile,
                            "%s averages launches of very different lengths in %zu of its "
                            "%zu summaries; export it without --print-summary to tell them apart",
                            file, launches->uneven, launches->count);
}

void km_launches_free(struct km_launches *launches)
{
    free(launches->held);
    free(launches->values);
    free(launches->metrics);
    free(launches->positions);
    free(launches->headings);
    free(launches->key);
    km_index_free(&launches->slots);
    km_index_free(&launches->labels);
}
