#include "views/roofs.h"

#include <math.h>

#include "devices/write.h"
#include "model/device.h"
#include "model/unknown.h"
#include "views/describe.h"

void add_device_table(struct document *document, const struct km_device *devices, size_t count)
{
    static const struct column columns[] = {
        {"Device", "id", KM_UNIT_TEXT},
        {"Name", "name", KM_UNIT_TEXT, COLUMN_ELASTIC, 4},
        {"Arch", "compute_capability", KM_UNIT_TEXT},
        {"SMs", "sm_count", KM_UNIT_COUNT, 0, 3},
        {"FP64", "fp64_flops", KM_UNIT_FLOP_RATE, 0, 2},
        {"FP32", "fp32_flops", KM_UNIT_FLOP_RATE},
        {"FP16", "fp16_flops", KM_UNIT_FLOP_RATE, 0, 5},
        {"Tensor FP16", "tensor_fp16_flops", KM_UNIT_FLOP_RATE},
        {"DRAM", "dram_bandwidth", KM_UNIT_BANDWIDTH},
        {"FP32 ridge", "fp32_ridge", KM_UNIT_INTENSITY, 0, 1},
    };
    struct table *table = document_table(document, NULL, columns, KM_COUNT(columns));
    for (const struct km_device *device = devices; device < devices + count; device++) {
        const struct km_roofs roofs = km_nominal_roofs(device);
        const int capability = device->compute_capability;
        table_add(table, (struct cell[KM_COUNT(columns)]){
                             text_cell(device->id),
                             text_cell(*device->name ? device->name : device->note),
                             text_cell(capability ? document_text(document, "%d.%d",
                                                                  capability / 10, capability % 10)
                                                  : NULL),
                             number_cell(km_positive(device->sm_count)),
                             number_cell(roofs.flops[KM_FP64]),
                             number_cell(roofs.flops[KM_FP32]),
                             number_cell(roofs.flops[KM_FP16]),
                             number_cell(roofs.flops[KM_TENSOR_FP16]),
                             number_cell(roofs.bandwidth[KM_DRAM]),
                             number_cell(km_ridge(&roofs, KM_FP32, KM_DRAM)),
                         });
    }
}

static void say_memory(struct document *document, const struct km_device *device,
                       const struct km_roofs *roofs)
{
    const char *text =
        document_text(document, "%s: %d SMs at %s", describe_device(document, device),
                      device->sm_count, km_show(device->sm_hz, KM_UNIT_HERTZ).text);
    if (device->sm_count && !(device->sm_hz > 0) && *device->id) {
        document_record(document, LIST_CAVEATS, "no_clock", NULL,
                        "%s has %d SMs, but its clock is unknown, and so are its compute peaks. A "
                        "device file with "
                        "`base = %s` and your own clock_mhz gives them.",
                        describe_device(document, device), device->sm_count, device->id)
            ->kind = BLOCK_LINE;
        return;
    }
    if (!device->sm_count || !(device->sm_hz > 0)) {
        document_record(document, LIST_CAVEATS, "no_peak", NULL,
                        "%s: its peaks need an SM count and a clock.",
                        describe_device(document, device))
            ->kind = BLOCK_LINE;
        return;
    }
    if (device->tensor_hz > 0 && device->tensor_hz < device->sm_hz)
        text = document_text(document, "%s (tensor cores %s)", text,
                             km_show(device->tensor_hz, KM_UNIT_HERTZ).text);
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (km_known(roofs->bandwidth[level]))
            text = document_text(document, "%s, %s %s", text, km_level_title(level),
                                 km_show(roofs->bandwidth[level], KM_UNIT_BANDWIDTH).text);
    document_say(document, BLOCK_LINE, "%s", text);
    if (*device->unconfirmed)
        document_say(document, BLOCK_DETAIL,
                     "no public source confirms these keys of its device file: %s",
                     device->unconfirmed);
}

/* The highest ceiling of a level, or NaN. */
static double measured_bandwidth(const struct km_device *device, enum km_level level)
{
    double best = NAN;
    for (int i = 0; i < device->calibration.ceiling_count; i++)
        if (km_level_find(device->calibration.ceilings[i].of) == (int)level)
            best = fmax(best, device->calibration.ceilings[i].value);
    return best;
}

static void add_ceilings(struct document *document, const struct km_device *devices, size_t count)
{
    static const struct column columns[] = {
        {"GPU", NULL, KM_UNIT_TEXT, COLUMN_IF_VARIED},
        {"Ceiling", NULL, KM_UNIT_TEXT, COLUMN_ELASTIC},
        {"Of", NULL, KM_UNIT_TEXT},
        {"Value", NULL, KM_UNIT_NUMBER},
        {"Of the peak", NULL, KM_UNIT_PERCENT, COLUMN_IF_KNOWN}};
    struct table *table = document_table(document, NULL, columns, KM_COUNT(columns));
    for (const struct km_device *device = devices; device < devices + count; device++) {
        const struct km_roofs roofs = km_nominal_roofs(device);
        for (int i = 0; i < device->calibration.ceiling_count; i++) {
            const struct km_ceiling *ceiling = &device->calibration.ceilings[i];
            const int level = km_level_find(ceiling->of);
            const double peak =
                level < 0 ? roofs.flops[km_precision_find(ceiling->of)] : roofs.bandwidth[level];
            table_add(
                table,
                (struct cell[KM_COUNT(columns)]){
                    text_cell(device->id), text_cell(ceiling->name), text_cell(ceiling->of),
                    unit_cell(ceiling->value, level < 0 ? KM_UNIT_FLOP_RATE : KM_UNIT_BANDWIDTH),
                    number_cell(ceiling->value / peak)});
        }
    }
}

void add_roof_tables(struct document *document, const struct km_device *devices, size_t count)
{
    static const struct column columns[] = {
        {"GPU", "device", KM_UNIT_TEXT, COLUMN_IF_VARIED},
        {"Roof", NULL, KM_UNIT_TEXT},
        {NULL, "precision"},
        {"Peak", "peak_flops", KM_UNIT_FLOP_RATE},
        {NULL, "dram_bandwidth"},
        {"Ridge, DRAM", "dram_ridge", KM_UNIT_INTENSITY},
        {"Ridge, measured L2", "l2_ridge", KM_UNIT_INTENSITY, COLUMN_IF_KNOWN, 1},
        {"Ridge, L1", "l1_ridge", KM_UNIT_INTENSITY, COLUMN_IF_KNOWN, 2},
    };
    for (const struct km_device *device = devices; device < devices + count; device++) {
        const struct km_roofs roofs = km_nominal_roofs(device);
        say_memory(document, device, &roofs);
    }
    struct table *table = document_table(document, NULL, columns, KM_COUNT(columns));
    for (const struct km_device *device = devices; device < devices + count; device++) {
        struct km_roofs roofs = km_nominal_roofs(device);
        roofs.bandwidth[KM_L2] = measured_bandwidth(device, KM_L2);
        for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
            if (km_known(roofs.flops[p]))
                table_add(table, (struct cell[KM_COUNT(columns)]){
                                     text_cell(device->id), text_cell(km_precision_title(p)),
                                     text_cell(km_precision_name(p)),
                                     unit_cell(roofs.flops[p], rate_unit(p)),
                                     number_cell(roofs.bandwidth[KM_DRAM]),
                                     number_cell(km_ridge(&roofs, p, KM_DRAM)),
                                     number_cell(km_ridge(&roofs, p, KM_L2)),
                                     number_cell(km_ridge(&roofs, p, KM_L1))});
    }
    add_ceilings(document, devices, count);
}

void write_device_file(struct document *document, const struct km_device *device, FILE *stream)
{
    const struct km_roofs roofs = km_nominal_roofs(device);
    fprintf(stream, "; %s\n", describe_device(document, device));
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        if (km_known(roofs.flops[p]))
            fprintf(stream, ";   %-24s %s\n", km_precision_title(p),
                    km_show(roofs.flops[p], rate_unit(p)).text);
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (km_known(roofs.bandwidth[level]))
            fprintf(stream, ";   %-24s %s\n", km_level_title(level),
                    km_show(roofs.bandwidth[level], KM_UNIT_BANDWIDTH).text);
    fprintf(stream, "\n");
    km_device_write(device, stream);
}
