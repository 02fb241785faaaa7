/* The .occ document, with a further member for each table that it does not hold already. */
#include "formats/occ/occ.h"
#include "views/render/render.h"

static void write_table(struct km_json *json, const struct table *table)
{
    km_json_break(json);
    km_json_array(json, table->key);
    for (size_t row = 0; row < table->row_count; row++) {
        km_json_break(json);
        km_json_object(json, NULL);
        for (size_t i = 0; i < table->column_count; i++) {
            const struct cell *cell = &table->cells[row * table->column_count + i];
            if (table->columns[i].key && cell->text)
                km_json_text(json, table->columns[i].key, *cell->text ? cell->text : NULL);
            else if (table->columns[i].key)
                km_json_number(json, table->columns[i].key, cell->value);
        }
        km_json_end_object(json);
    }
    km_json_end_array(json);
}

void render_json(const struct rendering *rendering)
{
    struct km_json json;
    km_json_start(&json, rendering->stream);
    km_occ_write(&json, rendering->profile, rendering->raw);
    for (size_t i = 0; i < rendering->document->block_count; i++) {
        const struct table *table = rendering->document->blocks[i].table;
        if (table && table->key)
            write_table(&json, table);
    }
    km_json_finish(&json);
}
