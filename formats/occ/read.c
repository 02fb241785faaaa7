/* Opens a .occ file of any version. Version 2 is a list of records, which are read one by one. */
#include <limits.h>
#include <stdlib.h>

#include "formats/format.h"
#include "formats/occ/device.h"
#include "formats/occ/document.h"
#include "formats/occ/kernel.h"
#include "formats/occ/launches.h"
#include "formats/occ/listing.h"
#include "formats/occ/occ.h"
#include "formats/occ/query.h"
#include "formats/occ/source.h"
#include "formats/occ/trace.h"
#include "support/text.h"

enum { MOST_HELD_BYTES = 1 << 30 };

static void read_name(struct km_occ_reader *reader, const struct km_node *object)
{
    const char *text = km_occ_text(reader, object, "text");
    *KM_APPEND(reader->names, reader->name_count) =
        km_profile_text(reader->profile, text ? text : "");
}

static void read_kernel(struct km_occ_reader *reader, const struct km_node *object)
{
    km_occ_read_kernel(reader, object, km_occ_name);
}

static void read_function(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_profile *profile = reader->profile;
    struct km_kernel facts = {.launch = km_unknown_launch};
    km_occ_read_launch(reader, object, &facts);
    if (!facts.code || facts.code->architecture >= KM_ARCHITECTURES) {
        km_occ_reject(reader, "code", "that of an architecture");
        return;
    }
    struct km_function function = {.mangled = km_occ_name(reader, object, "mangled"),
                                   .name = km_occ_name(reader, object, "name"),
                                   .module =
                                       km_occ_whole(reader, object, "module", INT_MAX, KM_UNKNOWN),
                                   .launch = facts.launch,
                                   .code = *facts.code};
    function.code.architecture =
        function.code.architecture ? function.code.architecture : KM_UNKNOWN;
    km_profile_add_function(profile, &function);
    profile->functions[profile->function_count - 1].source = km_occ_source(reader, object);
}

/* A record is an object with one member, whose key is its kind. Other kinds are passed over. */
static const struct {
    const char *kind;
    void (*read)(struct km_occ_reader *reader, const struct km_node *object);
} records[] = {
    {"name", read_name},
    {"kernel", read_kernel},
    {"durations", km_occ_read_durations},
    {"counted", km_occ_read_counted},
    {"typical", km_occ_read_typical},
    {"layout", km_occ_read_layout},
    {"listing", km_occ_read_listing},
    {"function", read_function},
    {"operator", km_occ_read_operator},
    {"calls", km_occ_read_calls},
    {"timeline", km_occ_read_timeline},
    {"query", km_occ_read_query},
    {"source", km_occ_read_source},
    {"device", km_occ_add_device},
    {"totals", km_occ_read_totals},
};

static bool read_record(const struct km_node *record, void *context)
{
    struct km_occ_reader *reader = context;
    if (record->kind != KM_NODE_OBJECT)
        km_occ_reject(reader, "records", "a list of objects");
    for (size_t i = 0; i < KM_COUNT(records) && !reader->failed; i++) {
        const struct km_node *object =
            km_occ_member(reader, record, records[i].kind, KM_NODE_OBJECT);
        if (object) {
            records[i].read(reader, object);
            break;
        }
    }
    return !reader->failed;
}

static bool read_rest(struct km_occ_reader *reader, const struct km_node *root)
{
    const double version = km_occ_number(reader, root, "version");
    if (!km_text_equal(km_occ_text(reader, root, "format"), KM_OCC_FORMAT) || !(version >= 1))
        return km_fail(reader->error, "lacks \"format\": \"%s\" or its \"version\"", KM_OCC_FORMAT);
    if (version > KM_OCC_VERSION)
        return km_fail(reader->error,
                       "is format version %g, and kmodel %s reads up to version %d; upgrade kmodel",
                       version, KM_VERSION, KM_OCC_VERSION);
    if (version == 1)
        return km_occ_read_document(reader, root);
    return km_occ_member(reader, root, "records", KM_NODE_ARRAY) ||
           km_fail(reader->error, "is format version 2, but lacks its \"records\"");
}

static bool read_occ(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    struct km_occ_reader reader = {profile, error, km_profile_source(profile)->file,
                                   .first_source = (int)profile->source_count - 1,
                                   .first_kernel = profile->kernel_count};
    struct km_tree tree;
    bool read = km_input_as_text(input, error) &&
                km_tree_read(input->stream, MOST_HELD_BYTES,
                             &(struct km_taker){"records", read_record, &reader}, &tree, error);
    if (read) {
        read = read_rest(&reader, &tree.root);
        km_tree_free(&tree);
    }
    for (size_t i = 0; i < reader.layout_count; i++)
        free(reader.layouts[i].names);
    free(reader.layouts);
    free(reader.names);
    free(reader.metrics);
    return read;
}

/* Tools that sort keys move "format" behind the devices, which can outlast the head. */
static bool recognises(const struct km_input *input)
{
    return km_input_starts_object(input) && (km_input_mentions(input, "\"" KM_OCC_FORMAT "\"") ||
                                             km_input_mentions(input, "\"peak_bandwidth\""));
}

const struct km_format km_format_occ = {"kmodel document", recognises, read_occ};
