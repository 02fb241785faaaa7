#include "formats/occ/source.h"

#include <string.h>

#include "support/text.h"

enum { MOST_NOTES = 16384, MOST_SETTINGS = 256 };

const char *const km_occ_caches[] = {NULL, "warm", "cold"};
const char *const km_occ_timings[] = {NULL, "trace", "counter"};

void km_occ_write_source(struct km_json *json, const struct km_source *source)
{
    km_json_text(json, "name", source->name);
    km_json_text(json, "format", source->format);
    km_json_text(json, "cache", km_occ_caches[source->cache]);
    km_json_text(json, "timing", km_occ_timings[source->timing]);
    km_json_object(json, "settings");
    for (size_t i = 0; i < source->setting_count; i++)
        km_json_text(json, source->settings[i].name, source->settings[i].value);
    km_json_end_object(json);
}

void km_occ_write_totals(struct km_json *json, const struct km_profile *profile)
{
    km_json_array(json, "notes");
    for (size_t i = 0; i < profile->note_count; i++)
        km_json_text(json, NULL, profile->notes[i]);
    km_json_end_array(json);
    km_json_flag(json, "incomplete", profile->incomplete);
    km_json_object(json, "transfers");
    for (enum km_direction direction = 0; direction < KM_DIRECTIONS; direction++) {
        const struct km_transfers *transfers = &profile->transfers[direction];
        if (!transfers->count)
            continue;
        km_json_object(json, km_direction_name(direction));
        km_json_number(json, "count", (double)transfers->count);
        km_json_number(json, "bytes", transfers->bytes);
        km_json_number(json, "seconds", transfers->seconds);
        km_json_end_object(json);
    }
    km_json_end_object(json);
}

static int choice(struct km_occ_reader *reader, const struct km_node *object, const char *key,
                  const char *const names[3])
{
    int found = 2;
    while (found > 0 && !km_text_equal(names[found], km_occ_text(reader, object, key)))
        found--;
    return found;
}

void km_occ_read_source(struct km_occ_reader *reader, const struct km_node *object)
{
    const char *name = km_occ_text(reader, object, "name");
    const char *format = km_occ_text(reader, object, "format");
    if (reader->source_count == KM_OCC_MOST_SOURCES)
        km_occ_reject(reader, "source", "within the limit of 1,048,576");
    /* The saved sources take the place of the file itself. */
    reader->profile->source_count -= !reader->source_count++;
    struct km_source *source =
        km_profile_add_source(reader->profile, name ? name : "", format ? format : "");
    source->file = reader->file;
    source->query = reader->query;
    source->cache = (enum km_cache)choice(reader, object, "cache", km_occ_caches);
    source->timing = (enum km_timing)choice(reader, object, "timing", km_occ_timings);
    const struct km_node *settings = km_occ_member(reader, object, "settings", KM_NODE_OBJECT);
    for (size_t i = 0; i < km_node_count(settings) && i < MOST_SETTINGS; i++)
        km_profile_add_setting(reader->profile, settings->children[i].key,
                               km_node_text(&settings->children[i]));
}

/* The first files had no "incomplete", and said so only in a note. */
static bool tells_of_gap(const char *note)
{
    static const char *const signs[] = {" is cut",           " are cut off",
                                        " may be missing",   " recorded nothing for ",
                                        " names no launch ", " only what comes before "};
    for (size_t i = 0; i < KM_COUNT(signs); i++)
        if (strstr(note, signs[i]))
            return true;
    return false;
}

void km_occ_read_totals(struct km_occ_reader *reader, const struct km_node *root)
{
    const struct km_node *notes = km_occ_member(reader, root, "notes", KM_NODE_ARRAY);
    const bool unflagged = !km_node_member(root, "incomplete");
    for (size_t i = 0; i < km_node_count(notes) && i < MOST_NOTES; i++) {
        const char *note = km_node_text(&notes->children[i]);
        if (note)
            km_profile_add_note(reader->profile, "%s", note);
        reader->profile->incomplete |= note && unflagged && tells_of_gap(note);
    }
    reader->profile->incomplete |= km_occ_flag(reader, root, "incomplete");
    const struct km_node *transfers = km_occ_member(reader, root, "transfers", KM_NODE_OBJECT);
    for (enum km_direction direction = 0; direction < KM_DIRECTIONS; direction++) {
        const struct km_node *saved =
            km_occ_member(reader, transfers, km_direction_name(direction), KM_NODE_OBJECT);
        struct km_transfers *total = &reader->profile->transfers[direction];
        if (!saved)
            continue;
        total->count += km_occ_count(reader, saved, "count");
        total->bytes += km_occ_number(reader, saved, "bytes");
        total->seconds += km_occ_number(reader, saved, "seconds");
    }
}
