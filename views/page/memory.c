/* The memory diagram: from the SMs to DRAM, with the traffic between the levels. */
#include "model/metrics/readings.h"
#include "views/page/parts.h"

static const struct level {
    const char *name;
    enum km_busy busy;
    int hits; /* a quantity, or KM_UNKNOWN */
    struct {
        enum km_quantity quantity;
        const char *name;
    } flows[2]; /* towards the SMs and away from them, on the SMs' side of this level */
} levels[] = {
    {"SMs", KM_BUSY_SM, KM_UNKNOWN},
    {"L1",
     KM_BUSY_L1,
     KM_Q_L1_HITS,
     {{KM_Q_GLOBAL_LOADS, "global loads"}, {KM_Q_GLOBAL_STORES, "global stores"}}},
    {"L2", KM_BUSY_L2, KM_Q_L2_HITS, {{KM_Q_L2_READ, "read"}, {KM_Q_L2_WRITE, "written"}}},
    {"DRAM", KM_BUSY_DRAM, KM_UNKNOWN, {{KM_Q_DRAM_READ, "read"}, {KM_Q_DRAM_WRITE, "written"}}},
};

static double hit_rate(const struct km_result *kernel, const struct level *level)
{
    return level->hits == KM_UNKNOWN ? NAN : km_sample_read(&kernel->facts->typical, level->hits);
}

static void put_level(const struct page *page, const struct km_result *kernel,
                      const struct level *level)
{
    const double busy = kernel->roofline->work.busy[level->busy];
    put(page, "<div class=level><b>%s</b>", level->name);
    if (level->hits != KM_UNKNOWN)
        put(page, "<span>hit rate %s</span>",
            km_show(hit_rate(kernel, level), KM_UNIT_PERCENT).text);
    put(page, "<span>busy %s</span>", km_show(busy, KM_UNIT_PERCENT).text);
    put_meter(page, busy);
    put(page, "</div>");
}

/* An arrow's thickness follows its bytes. */
static void put_flow(const struct page *page, const char *way, const char *name, double bytes,
                     double most)
{
    put(page, "<div class='flow %s' style=--share:%f><span><b>%s</b> %s</span><i></i></div>", way,
        bytes > 0 ? round(100 * bytes / most) / 100 : 0.0, km_show(bytes, KM_UNIT_BYTES).text,
        name);
}

static void put_link(const struct page *page, const struct km_result *kernel,
                     const struct level *level, double most)
{
    const double bytes[] = {km_sample_read(&kernel->facts->typical, level->flows[0].quantity),
                            km_sample_read(&kernel->facts->typical, level->flows[1].quantity)};
    const struct km_figure total = kernel->roofline->work.bytes[KM_DRAM];
    put(page, "<div class=link>");
    if (level->busy == KM_BUSY_DRAM && isnan(bytes[0]) && isnan(bytes[1]) && !isnan(total.value)) {
        put_flow(page, "in out", km_origin_name(total.origin), total.value,
                 fmax(most, total.value));
    } else {
        put_flow(page, "in", level->flows[0].name, bytes[0], most);
        put_flow(page, "out", level->flows[1].name, bytes[1], most);
    }
    put(page, "</div>");
}

void put_memory(const struct page *page, const struct km_result *kernel)
{
    double most = NAN;
    bool known = !isnan(kernel->roofline->work.bytes[KM_DRAM].value);
    for (size_t i = 1; i < KM_COUNT(levels); i++) {
        for (int way = 0; way < 2; way++)
            most =
                fmax(most, km_sample_read(&kernel->facts->typical, levels[i].flows[way].quantity));
        known |= !isnan(most) || !isnan(hit_rate(kernel, &levels[i]));
    }
    if (!known)
        return;
    put(page, "<h3>Memory, per launch</h3><div class=scroll><div class=memory>");
    for (size_t i = 0; i < KM_COUNT(levels); i++) {
        if (i > 0)
            put_link(page, kernel, &levels[i], most);
        put_level(page, kernel, &levels[i]);
    }
    put(page, "</div></div>");
}
