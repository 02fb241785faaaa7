#include "views/render/timeline.h"

#include "analysis/operators.h"
#include "formats/occ/trace.h"
#include "views/render/results.h"

void write_timelines(struct km_json *json, const struct km_analysis *analysis)
{
    const struct km_profile *profile = analysis->profile;
    if (!profile || !profile->timeline_count)
        return;
    km_json_break(json);
    km_json_array(json, "timeline");
    for (size_t i = 0; i < profile->timeline_count; i++) {
        const struct km_timeline *timeline = &profile->timelines[i];
        const struct km_figure use = km_flop_utilisation(analysis, timeline);
        km_json_break(json);
        km_json_object(json, NULL);
        km_occ_write_timeline(json, timeline);
        km_json_number(json, "busy_seconds", round(1e9 * (timeline->span - timeline->idle)) / 1e9);
        km_json_number(json, "model_flop_utilisation", use.value);
        km_json_object(json, "standing");
        write_standing(json, "model_flop_utilisation", use);
        km_json_end_object(json);
        km_json_end_object(json);
    }
    km_json_end_array(json);
}
