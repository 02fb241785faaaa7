/* docs/occ-format.md gives the order of the numbers. A name or a file is its number plus one. */
#include "formats/occ/listing.h"

#include <limits.h>
#include <stdlib.h>

#include "formats/occ/launches.h"
#include "formats/source_files.h"

_Static_assert(KM_TALLIES == 8 && KM_IS_FP64 == 4, "the format fixes their order");

#define LARGEST_COUNT 0x1p63

/* Writing */

struct files {
    struct km_index index;
    const struct km_file **items;
};

static void pack_name(struct km_occ_writer *writer, const char *name)
{
    km_occ_pack(writer, km_occ_intern(writer, name) + 1);
}

static void pack_place(struct km_occ_writer *writer, struct files *files, struct km_place place)
{
    size_t count = files->index.count;
    const size_t number =
        place.file ? km_index_add(&files->index, &place.file, sizeof place.file) + 1 : 0;
    if (number > count)
        *KM_APPEND(files->items, count) = place.file;
    km_occ_pack(writer, (double)number);
    km_occ_pack(writer, place.line);
}

static void pack_instruction(struct km_occ_writer *writer, struct files *files,
                             const struct km_instruction *instruction)
{
    const struct km_tallies tallies =
        instruction->tallies ? *instruction->tallies : (struct km_tallies){0};
    int reasons = 0;
    pack_name(writer, instruction->function);
    km_occ_pack(writer, instruction->build);
    km_occ_pack(writer, instruction->offset);
    pack_name(writer, instruction->mnemonic);
    pack_name(writer, instruction->helper);
    pack_place(writer, files, instruction->place);
    pack_place(writer, files, instruction->origin);
    km_occ_pack(writer, instruction->marks);
    for (int i = 0; i < KM_TALLIES; i++)
        km_occ_pack(writer, tallies.of[i]);
    for (int i = 0; i < KM_MOST_STALLS; i++)
        reasons += tallies.stalls[i] > 0;
    km_occ_pack(writer, reasons);
    for (int i = 0; i < KM_MOST_STALLS; i++)
        if (tallies.stalls[i] > 0) {
            km_occ_pack(writer, i);
            km_occ_pack(writer, tallies.stalls[i]);
        }
}

static void write_files(struct km_json *json, const struct files *files)
{
    km_json_array(json, "files");
    for (size_t i = 0; files->items && i < files->index.count; i++) {
        km_json_object(json, NULL);
        km_json_text(json, "path", files->items[i]->path);
        km_json_number(json, "size", (double)files->items[i]->size);
        km_json_number(json, "modified", (double)files->items[i]->modified);
        km_json_end_object(json);
    }
    km_json_end_array(json);
}

void km_occ_write_listing(struct km_occ_writer *writer, const struct km_listing *listing)
{
    struct km_json *json = &writer->json;
    struct files files = {0};
    if (!listing || !listing->launches)
        return;
    for (size_t i = 0; i < listing->count; i++)
        pack_instruction(writer, &files, &listing->instructions[i]);
    km_occ_begin(writer, "listing");
    km_json_number(json, "launches", (double)listing->launches);
    km_json_count(json, "architecture", listing->architecture);
    km_json_text(json, "suffix", listing->suffix ? (char[]){listing->suffix, '\0'} : NULL);
    km_json_count(json, "counted", (int)listing->counted);
    km_json_count(json, "known_marks", (int)listing->known_marks);
    km_json_array(json, "stalls");
    for (int i = 0; i < KM_MOST_STALLS && listing->stalls[i]; i++)
        km_json_text(json, NULL, listing->stalls[i]);
    km_json_end_array(json);
    write_files(json, &files);
    km_occ_write_packed(writer, "instructions");
    km_occ_end(writer);
    km_index_free(&files.index);
    free(files.items);
}

/* Reading */

struct unpacker {
    struct km_occ_reader *reader;
    const char *packed;
    const struct km_file **files;
    size_t file_count;
};

static double next(struct unpacker *from, double most)
{
    double value = NAN;
    if (!km_occ_unpack(from->reader, "instructions", &from->packed, &value) ||
        !(value >= 0 && value <= most))
        km_occ_reject(from->reader, "instructions", "a whole list of them");
    return from->reader->failed ? 0 : value;
}

static const char *next_name(struct unpacker *from)
{
    const size_t number = (size_t)next(from, (double)from->reader->name_count);
    return number ? from->reader->names[number - 1] : NULL;
}

static struct km_place next_place(struct unpacker *from)
{
    const size_t number = (size_t)next(from, (double)from->file_count);
    return (struct km_place){number ? from->files[number - 1] : NULL, (int)next(from, INT_MAX)};
}

static void read_instruction(struct unpacker *from, int reasons, struct km_instruction *instruction)
{
    struct km_tallies *tallies = km_arena_alloc(&from->reader->profile->arena, 1, sizeof *tallies);
    instruction->function = next_name(from);
    instruction->build = (uint32_t)next(from, UINT32_MAX);
    instruction->offset = (uint32_t)next(from, UINT32_MAX);
    instruction->mnemonic = next_name(from);
    instruction->helper = next_name(from);
    instruction->place = next_place(from);
    instruction->origin = next_place(from);
    instruction->marks = (unsigned)next(from, UCHAR_MAX);
    instruction->tallies = tallies;
    for (int i = 0; i < KM_TALLIES; i++)
        tallies->of[i] = next(from, LARGEST_COUNT);
    for (int count = (int)next(from, reasons); count > 0; count--) {
        const int reason = (int)next(from, reasons - 1);
        tallies->stalls[reason] = next(from, LARGEST_COUNT);
    }
}

static void read_files(struct unpacker *from, const struct km_node *files)
{
    struct km_occ_reader *reader = from->reader;
    from->files = km_alloc(km_node_count(files), sizeof *from->files);
    for (; from->file_count < km_node_count(files); from->file_count++) {
        const struct km_node *file = &files->children[from->file_count];
        const char *path = km_occ_text(reader, file, "path");
        const double size = fmin(fmax(km_occ_number(reader, file, "size"), 0), LARGEST_COUNT);
        const double time = fmin(fmax(km_occ_number(reader, file, "modified"), 0), LARGEST_COUNT);
        from->files[from->file_count] =
            km_profile_file(reader->profile, path ? path : "", (uint64_t)size, (uint64_t)time);
    }
}

void km_occ_read_listing(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_profile *profile = reader->profile;
    struct km_kernel *kernel = km_occ_newest_kernel(reader, "listing");
    const struct km_node *stalls = km_occ_member(reader, object, "stalls", KM_NODE_ARRAY);
    const char *suffix = km_occ_text(reader, object, "suffix");
    struct unpacker from = {reader, km_occ_text(reader, object, "instructions")};
    struct km_listing listing = {
        .launches = km_occ_count(reader, object, "launches"),
        .counted = (unsigned)km_occ_whole(reader, object, "counted", INT_MAX, 0),
        .known_marks = (unsigned)km_occ_whole(reader, object, "known_marks", INT_MAX, 0),
        .architecture = km_occ_whole(reader, object, "architecture", KM_ARCHITECTURES, 0),
        .suffix = suffix && (*suffix == 'a' || *suffix == 'f') ? *suffix : '\0'};
    int reasons = 0;
    for (; reasons < KM_MOST_STALLS && (size_t)reasons < km_node_count(stalls); reasons++) {
        const char *reason = km_node_text(&stalls->children[reasons]);
        listing.stalls[reasons] = km_profile_text(profile, reason ? reason : "");
    }
    read_files(&from, km_occ_member(reader, object, "files", KM_NODE_ARRAY));
    listing.has_lines = from.file_count > 0;
    while (!reader->failed && from.packed && *from.packed)
        read_instruction(&from, reasons, KM_APPEND(listing.instructions, listing.count));
    const struct km_listing *kept = km_listing_keep(&listing, &profile->arena);
    if (kernel)
        kernel->listing = kept;
    free(from.files);
}
