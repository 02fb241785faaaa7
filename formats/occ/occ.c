#include "formats/occ/occ.h"

#include "formats/occ/device.h"
#include "formats/occ/kernel.h"
#include "formats/occ/launches.h"
#include "formats/occ/listing.h"
#include "formats/occ/query.h"
#include "formats/occ/source.h"
#include "formats/occ/trace.h"

static void write_sources(struct km_occ_writer *writer, const struct km_saving *saving)
{
    for (size_t i = 0; i < saving->profile->source_count; i++) {
        if (!i || saving->queries[i] != saving->queries[i - 1]) {
            km_occ_begin(writer, "query");
            km_occ_write_query(&writer->json, saving->queries[i]);
            km_occ_end(writer);
        }
        km_occ_begin(writer, "source");
        km_occ_write_source(&writer->json, &saving->profile->sources[i]);
        km_occ_end(writer);
    }
}

static void write_kernel(struct km_occ_writer *writer, const struct km_kernel *kernel,
                         const struct km_counts *declared)
{
    static const char *const keys[] = {"name", "mangled", "process", "range"};
    const char *const texts[] = {kernel->name, kernel->mangled, kernel->process, kernel->range};
    int numbers[KM_COUNT(keys)];
    for (size_t i = 0; i < KM_COUNT(keys); i++)
        numbers[i] = km_occ_intern(writer, texts[i]);
    km_occ_begin(writer, "kernel");
    for (size_t i = 0; i < KM_COUNT(keys); i++)
        km_json_count(&writer->json, keys[i], numbers[i]);
    km_occ_write_kernel(&writer->json, kernel, declared);
    km_occ_end(writer);
    km_occ_write_launches(writer, kernel);
    km_occ_write_listing(writer, kernel->listing);
}

static void write_function(struct km_occ_writer *writer, const struct km_function *function)
{
    const int name = km_occ_intern(writer, function->name);
    const int mangled = km_occ_intern(writer, function->mangled);
    km_occ_begin(writer, "function");
    km_json_count(&writer->json, "name", name);
    km_json_count(&writer->json, "mangled", mangled);
    km_json_count(&writer->json, "source", function->source);
    km_json_count(&writer->json, "module", function->module);
    km_occ_write_launch(&writer->json,
                        &(struct km_kernel){.launch = function->launch, .code = &function->code});
    km_occ_end(writer);
}

void km_occ_write(const struct km_saving *saving, FILE *stream)
{
    const struct km_profile *profile = saving->profile;
    struct km_occ_writer writer = {0};
    struct km_json *json = &writer.json;
    km_json_start(json, stream);
    json->terse = true;
    km_json_text(json, "format", KM_OCC_FORMAT);
    km_json_count(json, "version", KM_OCC_VERSION);
    km_json_text(json, "kmodel", KM_VERSION);
    km_json_array(json, "records");
    write_sources(&writer, saving);
    for (size_t i = 0; i < profile->device_count; i++) {
        km_occ_begin(&writer, "device");
        km_occ_write_device(json, &saving->devices[i]);
        km_occ_end(&writer);
    }
    km_occ_begin(&writer, "totals");
    km_occ_write_totals(json, profile);
    km_occ_end(&writer);
    for (size_t i = 0; i < profile->kernel_count; i++)
        write_kernel(&writer, &profile->kernels[i], saving->declared[i]);
    for (size_t i = 0; i < profile->function_count; i++)
        write_function(&writer, &profile->functions[i]);
    km_occ_write_trace(&writer, profile);
    km_json_end_array(json);
    km_json_finish(json);
    km_occ_writer_free(&writer);
}
