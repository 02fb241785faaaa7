#include "tests/unit/check.h"

#include <stdlib.h>
#include <string.h>

#include "plots/font.h"
#include "plots/layout.h"
#include "plots/place.h"
#include "support/text.h"
#include "views/chart/knob.h"

static struct km_style column_style(void)
{
    int index = 0;
    while (strcmp(km_style_names[index], "ieee") != 0)
        index++;
    return km_style_at(index);
}

TEST(a_curve_gives_the_occupancy_of_every_value)
{
    static const char *const architectures[] = {"sm_61", "sm_75", "sm_86", "sm_90", "sm_120"};
    uint64_t seed = 1;
    for (size_t i = 0; i < 4 * KM_COUNT(architectures); i++) {
        struct km_device device;
        struct km_error error;
        assert_true(km_device_load(architectures[i / 4], &device, &error));
        const struct km_block block = {random_int(&seed, 1, 1024), random_int(&seed, 8, 255),
                                       random_int(&seed, 0, 120000), random_int(&seed, 0, 16)};
        for (enum km_swept knob = 0; knob < KM_SWEPT_AXES; knob++) {
            const struct knob_span span = knob_span(&device.limits, &block, knob);
            size_t count;
            struct knob_stretch *runs = knob_stretches(&device.limits, &block, &span, &count);
            assert_int_equal(runs[count - 1].last, span.last);
            const struct knob_stretch *run = runs;
            for (int value = span.first; value <= span.last; value++) {
                const struct km_block varied = knob_set(block, knob, value);
                const struct km_occupancy truth = km_occupancy_of(&device.limits, &varied);
                run += value > run->last;
                assert_true(run->occupancy == truth.theoretical);
                assert_true(truth.blocks_per_sm ? truth.limiters >> run->limiter & 1
                                                : run->limiter == KM_RESOURCES);
            }
            free(runs);
        }
    }
}

TEST(a_shortened_name_fits_and_keeps_both_ends)
{
    const struct km_style style = column_style();
    const char *name = "gemm<\u00e4\u4e2d\u6587, cutlass::half_t, \U0001f680, 128, 64>";
    struct km_arena arena = {0};
    for (int width = 50; width < 250; width++) {
        const char *shown = km_font_shorten(&style, name, width, &arena);
        assert_true(km_font_width(&style, shown) <= width + 1e-6);
        assert_true(km_text_is_clean(shown, strlen(shown)));
        assert_true(km_text_starts(shown, "gem") && km_text_ends(shown, "64>"));
        assert_int_equal(strcmp(shown, name) == 0, km_font_width(&style, name) <= width);
    }
    km_arena_free(&arena);
}

TEST(a_line_is_clipped_where_it_meets_the_box)
{
    const struct km_box box = {0, 0, 10, 10};
    double shares[2];
    assert_true(km_clip((struct km_xy){-10, 0}, (struct km_xy){30, 20}, box, shares));
    assert_near(shares[0], 0.25, 1e-12);
    assert_near(shares[1], 0.5, 1e-12);
    assert_false(km_clip((struct km_xy){-5, 11}, (struct km_xy){15, 11}, box, shares));
    assert_false(km_clip((struct km_xy){-5, 4}, (struct km_xy){4, -5}, box, shares));
}

static struct km_box box_around(struct km_xy centre, double width, double height)
{
    return (struct km_box){centre.x - width / 2, centre.y - height / 2, centre.x + width / 2,
                           centre.y + height / 2};
}

static struct km_box box_of(const struct km_sheet *sheet, size_t index)
{
    const struct km_lettering *label = &sheet->labels[index];
    return box_around(label->at, km_font_width(&sheet->style, label->text), sheet->style.font);
}

static bool touch(struct km_box a, struct km_box b)
{
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

static void assert_clear(const struct km_sheet *sheet, size_t first_label)
{
    const struct km_box frame = sheet->panels->box;
    for (size_t i = first_label; i < sheet->label_count; i++) {
        const struct km_box box = box_of(sheet, i);
        assert_true(box.left > frame.left && box.right < frame.right);
        assert_true(box.top > frame.top && box.bottom < frame.bottom);
        for (size_t j = first_label; j < i; j++)
            assert_false(touch(box, box_of(sheet, j)));
        for (size_t j = 0; j < sheet->mark_count; j++) {
            const double size = 2 * sheet->marks[j].radius;
            assert_false(touch(box, box_around(sheet->marks[j].at, size, size)));
        }
        double shares[2];
        for (size_t j = 0; j < sheet->line_count; j++)
            assert_false(km_clip(sheet->lines[j].from, sheet->lines[j].to, box, shares));
    }
}

TEST(labels_touch_no_label_marker_leader_or_frame)
{
    const struct km_style style = column_style();
    const struct km_frame frame = {.x = {0, 1000, .title = "x"}, .y = {0, 1000}};
    uint64_t seed = 2;
    for (size_t count = 1; count <= 200; count += 1 + count / 4) {
        struct km_sheet sheet;
        km_sheet_init(&sheet, &style, NULL);
        km_layout_row(&sheet, &(struct km_panel_row){&frame, 1, 1, style.plot_height});
        const int spread = random_int(&seed, 25, 500);
        for (size_t i = 0; i < count; i++) {
            const int x = 500 + random_int(&seed, -spread, spread);
            const int y = 500 + random_int(&seed, -spread, spread);
            const struct km_xy at = km_panel_place(sheet.panels, x, y);
            km_sheet_mark(&sheet, (struct km_mark){0, at, .radius = random_int(&seed, 1, 5)});
        }
        const size_t first_label = sheet.label_count;
        struct km_placer placer;
        km_placer_init(&placer, &sheet, 0);
        for (size_t i = 0; i < count; i++) {
            const struct km_lettering label = {.text = km_sheet_text(&sheet, "%zu", i + 1)};
            km_place_by(&placer, label, &sheet.marks[i], 1, KM_ANYWHERE);
        }
        assert_true(sheet.label_count - first_label >= (count < 8 ? count : 8));
        assert_clear(&sheet, first_label);
        km_placer_free(&placer);
        km_sheet_free(&sheet);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curve_gives_the_occupancy_of_every_value),
        cmocka_unit_test(a_shortened_name_fits_and_keeps_both_ends),
        cmocka_unit_test(a_line_is_clipped_where_it_meets_the_box),
        cmocka_unit_test(labels_touch_no_label_marker_leader_or_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
