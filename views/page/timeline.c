#include "views/page/timeline.h"

#include "views/timeline.h"

enum { MOST_STRIPS = 16, TICKS = 4 };

static const char *const titles[KM_ACTIVITIES] = {"kernels", "communication", "pageable copies",
                                                  "other host copies", "device copies and memsets"};

/* The outline of this activity and those under it, which are drawn over it. */
static void put_layer(const struct page *page, const struct km_timeline *timeline, int activity)
{
    put(page, "<path class=a%z d='M0 100", (size_t)activity);
    size_t before = 0;
    for (size_t slice = 0; slice < KM_SLICES; slice++) {
        size_t height = 0;
        for (int under = 0; under <= activity; under++)
            height += timeline->slices[slice][under];
        height = height < 100 ? height : 100;
        if (height != before)
            put(page, "H%zV%z", slice, 100 - height);
        before = height;
    }
    put(page, "H%zV100z'/>", (size_t)KM_SLICES);
}

static void put_strip(const struct page *page, const struct km_timeline *timeline, double longest)
{
    put(page,
        "<div class=strip style='width:%f%r'><svg viewBox='0 0 %z 100' preserveAspectRatio=none "
        "role=img aria-label='Activity over time'>",
        100 * timeline->span / longest, "%", (size_t)KM_SLICES);
    for (int activity = KM_ACTIVITIES; activity-- > 0;)
        if (timeline->exposed[activity] > 0)
            put_layer(page, timeline, activity);
    put(page, "</svg>");
    for (const struct km_idle_gap *gap = timeline->gaps; gap < timeline->gaps + timeline->gap_count;
         gap++) {
        const char *text = describe_gap(page->listings, gap);
        const double share = gap->seconds / timeline->span;
        put(page, "<span style='left:%f%r;width:%f%r' title=\"Idle for %s\">%s</span>",
            100 * gap->start / timeline->span, "%", 100 * share, "%", text,
            gap->seconds > 0.25 * longest    ? text
            : gap->seconds > 0.045 * longest ? KM_SECONDS(gap->seconds)
                                             : "");
    }
    put(page, "</div>");
}

void put_timeline(const struct page *page)
{
    const struct km_profile *profile = page->view->analysis->profile;
    const size_t count =
        profile->timeline_count < MOST_STRIPS ? profile->timeline_count : MOST_STRIPS;
    double longest = 0;
    bool used[KM_ACTIVITIES] = {0};
    for (size_t i = 0; i < count; i++) {
        longest = fmax(longest, profile->timelines[i].span);
        for (int activity = 0; activity < KM_ACTIVITIES; activity++)
            used[activity] |= profile->timelines[i].exposed[activity] > 0;
    }
    if (longest == 0)
        return;
    put(page, "<section id=timeline><h2>Timeline</h2><div class=blocks>");
    put_blocks(page, add_timeline, page->view);
    put(page, "</div>");
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            put(page, "<p class=note>%s</p>",
                describe_timeline(page->listings, profile, &profile->timelines[i]));
        if (profile->timelines[i].span > 0)
            put_strip(page, &profile->timelines[i], longest);
    }
    put(page, "<p class='note ticks'><span>0</span>");
    for (int tick = 1; tick <= TICKS; tick++)
        put(page, "<span style='left:%z%r'>%s</span>", (size_t)(100 * tick / TICKS), "%",
            KM_SECONDS(longest * tick / TICKS));
    put(page, "</p><p class='note legend'>");
    for (size_t activity = 0; activity < KM_ACTIVITIES; activity++)
        if (used[activity])
            put(page, "<span><i class=a%z></i>%s</span> ", activity, titles[activity]);
    put(page, "<span><i class=idle></i>idle</span></p></section>\n");
}
