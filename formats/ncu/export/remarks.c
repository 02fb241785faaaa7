#include "formats/ncu/export/remarks.h"

#include <ctype.h>
#include <string.h>

#include "model/metrics/registry.h"
#include "model/roofline/work.h"
#include "support/text.h"

/* The rules write their numbers with a point, whatever the locale of the tables. */
static double number_at(const char *text)
{
    struct km_printed number;
    return text && km_printed_read(text, &number) && !number.doubt ? number.value : NAN;
}

static double number_before(const char *text, const char *end)
{
    const char *start = end;
    while (start > text && (isdigit((unsigned char)start[-1]) || start[-1] == '.'))
        start--;
    return number_at(start);
}

static const char *after(const char *text, const char *words)
{
    const char *at = strstr(text, words);
    return at ? at + strlen(words) : NULL;
}

static bool add(struct km_launches *launches, int quantity, enum km_form form, double value,
                struct km_error *error)
{
    return !(value >= 0) ||
           km_launches_add_quoted(
               launches, km_metric_spell((enum km_quantity)quantity, form, 0).text, value, error);
}

/* "... 96 excessive sectors (75% of the total 128 sectors)" */
static bool read_excess(struct km_launches *launches, const char *text, const char *words,
                        int all_quantity, int ideal_quantity, struct km_error *error)
{
    const char *at = strstr(text, words);
    const double all = at ? number_at(after(at, "% of the total ")) : NAN;
    const double ideal = at ? all - number_before(text, at) : NAN;
    return !(ideal > 0) || (add(launches, all_quantity, KM_FORM_PLAIN, all, error) &&
                            add(launches, ideal_quantity, KM_FORM_PLAIN, ideal, error));
}

/* "... spends 20.5 cycles being stalled waiting for sibling warps at a CTA barrier." */
static bool read_stall(struct km_launches *launches, const char *text, struct km_error *error)
{
    /* In the order of the stall reasons. */
    static const char *const reasons[KM_STALL_REASONS] = {
        "waiting for a scoreboard dependency on a L1TEX",
        "waiting for a scoreboard dependency on a MIO",
        "waiting on a fixed latency",
        "waiting for sibling warps",
        "waiting for a branch target",
        "waiting on a memory barrier",
        "waiting on a WARPGROUP",
        "waiting for the execution pipe",
        "waiting for the MIO",
        "waiting for the L1 instruction queue for local",
        "waiting for the L1 instruction queue for texture",
        "waiting to be selected to fetch",
        "waiting for an immediate constant",
        "after EXIT",
        "waiting on a dispatch",
        "due to all threads",
        "waiting for the micro scheduler"};
    static const char words[] = " cycles being stalled ";
    const char *at = strstr(text, words);
    for (int i = 0; at && i < KM_STALL_REASONS; i++)
        if (km_text_starts(at + strlen(words), reasons[i]))
            return add(launches, KM_Q_STALL + i, KM_FORM_RATIO, number_before(text, at), error);
    return true;
}

/* "FP64 is the highest-utilized pipeline (86.4%) based on active cycles" */
static bool read_pipe(struct km_launches *launches, const char *text, struct km_error *error)
{
    static const struct {
        const char *words;
        int unit;
    } pipes[] = {{"FP64 is the highest-utilized pipeline (", KM_BUSY_FP64},
                 {"FMA is the highest-utilized pipeline (", KM_BUSY_FMA},
                 {"ALU is the highest-utilized pipeline (", KM_BUSY_ALU},
                 {"Tensor is the highest-utilized pipeline (", KM_BUSY_TENSOR}};
    for (size_t i = 0; i < KM_COUNT(pipes); i++) {
        const char *at = after(text, pipes[i].words);
        if (at)
            return add(launches, KM_Q_BUSY + pipes[i].unit,
                       strstr(at, "%) based on elapsed") ? KM_FORM_SHARE : KM_FORM_ACTIVE_SHARE,
                       number_at(at), error);
    }
    return true;
}

bool km_remark_read(struct km_launches *launches, const char *text, struct km_error *error)
{
    return read_excess(launches, text, " excessive sectors (", KM_Q_SECTORS, KM_Q_IDEAL_SECTORS,
                       error) &&
           read_excess(launches, text, " excessive wavefronts (", KM_Q_SOURCE_WAVEFRONTS,
                       KM_Q_IDEAL_WAVEFRONTS, error) &&
           read_stall(launches, text, error) && read_pipe(launches, text, error);
}
