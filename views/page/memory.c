#include "views/page/memory.h"

#include "model/device.h"
#include "model/metrics/readings.h"

/* An arrow runs "in", towards the SMs, or "out". A rare one is drawn only if it carried bytes. */
struct path {
    int quantity;
    const char *name, *way;
    bool rare;
};

enum { MOST_PATHS = 6 };

static const struct level {
    enum km_level level;
    enum km_busy busy;
    int hits;                      /* a quantity, or KM_UNKNOWN */
    struct path paths[MOST_PATHS]; /* on the SMs' side of this level */
} levels[] = {
    {KM_L1,
     KM_BUSY_L1,
     KM_Q_L1_HITS,
     {{KM_Q_GLOBAL_LOADS, "global loads", "in"},
      {KM_Q_TMA_LOADS, "TMA loads", "in", true},
      {KM_Q_TEXTURE_LOADS, "texture loads", "in", true},
      {KM_Q_GLOBAL_STORES, "global stores", "out"},
      {KM_Q_TMA_STORES, "TMA stores", "out", true},
      {KM_Q_LOCAL_BYTES, "local memory", "in out", true}}},
    {KM_L2,
     KM_BUSY_L2,
     KM_Q_L2_HITS,
     {{KM_Q_L2_READ, "read", "in"}, {KM_Q_L2_WRITE, "written", "out"}}},
    {KM_DRAM,
     KM_BUSY_DRAM,
     KM_UNKNOWN,
     {{KM_Q_DRAM_READ, "read", "in"}, {KM_Q_DRAM_WRITE, "written", "out"}}},
};

struct link {
    struct flow {
        const char *name, *way;
        struct km_figure bytes;
    } flows[MOST_PATHS];
    size_t count;
};

/* The counters of each way; without those, the bytes that the roofline has for the level. */
static struct link link_of(const struct km_work *work, const struct km_readings *readings,
                           const struct level *level)
{
    struct link link = {0};
    for (const struct path *path = level->paths; path < level->paths + MOST_PATHS && path->name;
         path++) {
        const double bytes = km_read(readings, path->quantity);
        if (path->rare ? bytes > 0 : km_known(bytes))
            link.flows[link.count++] =
                (struct flow){path->name, path->way, km_figure(bytes, KM_COUNTED)};
    }
    const bool both = level->level == KM_DRAM || work->other_bytes[level->level];
    if (!link.count && km_known(work->bytes[level->level].value))
        link.flows[link.count++] = (struct flow){both ? "in all" : "returned",
                                                 both ? "in out" : "in", work->bytes[level->level]};
    return link;
}

/* An arrow's thickness follows its bytes. Returns the signs that it used. */
static unsigned put_link(const struct page *page, const struct link *link, double most)
{
    unsigned signs = 0;
    put(page, "<div class=link>%r", link->count ? "" : "<small>not counted</small>");
    for (const struct flow *flow = link->flows; flow < link->flows + link->count; flow++) {
        put(page, "<div class='flow %s' style=--share:%f><span><b>", flow->way,
            flow->bytes.value > 0 ? round(100 * flow->bytes.value / most) / 100 : 0.0);
        signs |= put_figure(page, flow->bytes, KM_UNIT_BYTES);
        put(page, "</b> %s</span><i></i></div>", flow->name);
    }
    put(page, "</div>");
    return signs;
}

static void put_box(const struct page *page, const char *name, double hits, double busy,
                    const char *when)
{
    put(page, "<div class=level><b>%s</b>", name);
    if (km_known(hits))
        put(page, "<span>hit rate %s</span>", KM_PERCENT(hits));
    if (km_known(busy))
        put(page, "<span>busy %s%s</span>", KM_PERCENT(busy), when);
    put_meter(page, busy);
    put(page, "</div>");
}

static void put_level(const struct page *page, const struct km_work *work,
                      const struct km_readings *readings, const struct level *level)
{
    const double busy = work->busy[level->busy];
    const double active =
        km_read_form(readings, KM_Q_BUSY + (int)level->busy, KM_FORM_ACTIVE_SHARE);
    put_box(page, km_level_title(level->level),
            level->hits == KM_UNKNOWN ? NAN : km_read(readings, level->hits),
            km_either(busy, active), km_known(busy) ? "" : " while active");
}

void put_memory(const struct page *page, const struct km_result *kernel)
{
    const struct km_work *work = &kernel->roofline->work;
    struct km_readings readings;
    km_read_sample(&kernel->facts->typical, &readings);
    struct link links[KM_COUNT(levels)];
    double most = NAN;
    for (size_t i = 0; i < KM_COUNT(levels); i++) {
        links[i] = link_of(work, &readings, &levels[i]);
        for (size_t j = 0; j < links[i].count; j++)
            most = fmax(most, links[i].flows[j].bytes.value);
    }
    if (!km_known(most) && !km_known(work->busy[KM_BUSY_L2]))
        return;
    unsigned signs = 0;
    put(page, "<h3>Memory, per launch</h3><div class=scroll><div class=memory>");
    put_box(page, "SMs", NAN, work->busy[KM_BUSY_SM], "");
    for (size_t i = 0; i < KM_COUNT(levels); i++) {
        signs |= put_link(page, &links[i], most);
        put_level(page, work, &readings, &levels[i]);
    }
    put(page, "</div></div>");
    put_legend(page, signs);
}
