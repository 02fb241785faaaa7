#include "formats/occ/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/units.h"

void km_occ_begin(struct km_occ_writer *writer, const char *kind)
{
    km_json_break(&writer->json);
    km_json_object(&writer->json, NULL);
    km_json_object(&writer->json, kind);
}

void km_occ_end(struct km_occ_writer *writer)
{
    km_json_end_object(&writer->json);
    km_json_end_object(&writer->json);
}

int km_occ_intern(struct km_occ_writer *writer, const char *text)
{
    if (!text)
        return -1;
    const size_t known = writer->names.count;
    const size_t number = km_index_add(&writer->names, text, strlen(text));
    if (number == known) {
        km_occ_begin(writer, "name");
        km_json_text(&writer->json, "text", text);
        km_occ_end(writer);
    }
    return (int)number;
}

void km_occ_pack(struct km_occ_writer *writer, double value)
{
    const struct km_shown shown = isfinite(value) ? km_show_exact(value) : (struct km_shown){"?"};
    if (writer->packed_size + sizeof shown + 1 > writer->packed_room) {
        writer->packed_room = 2 * writer->packed_room + 4096;
        writer->packed = km_resize(writer->packed, writer->packed_room, 1);
    }
    char *end = writer->packed + writer->packed_size;
    if (writer->packed_size)
        *end++ = ' ';
    writer->packed_size = (size_t)(stpcpy(end, shown.text) - writer->packed);
}

void km_occ_write_packed(struct km_occ_writer *writer, const char *key)
{
    km_json_text(&writer->json, key, writer->packed_size ? writer->packed : NULL);
    writer->packed_size = 0;
}

void km_occ_write_ints(struct km_json *json, const char *key, const int *values, int count)
{
    km_json_array(json, key);
    for (int i = 0; i < count; i++)
        km_json_count(json, NULL, values[i]);
    km_json_end_array(json);
}

void km_occ_writer_free(struct km_occ_writer *writer)
{
    km_index_free(&writer->names);
    km_index_free(&writer->layouts);
    free(writer->packed);
}
