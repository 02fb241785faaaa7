#include "collector/inject/quota.h"

#include <stdatomic.h>

#include "collector/inject/guard.h"
#include "collector/inject/log.h"
#include "collector/inject/nvtx.h"
#include "collector/inject/safety.h"
#include "collector/run/cures.h"
#include "support/index.h"
#include "support/pattern.h"

enum {
    FIRST_VARIANTS = 4, /* sets of arguments that are counted whatever they are */
    MOST_VARIANTS = 16,
    LARGER = 4,       /* times the size of any that was counted */
    FREQUENT = 16,    /* launches */
    MOST_MISSES = 32, /* launches that a round waits for its own arguments to come again */
    MOST_DEFERRALS = 8,
    MOST_FAILURES = 8,
    MOST_SECOND_LOOKS = 4,
};

/* The shapes of a function, or the variants of a shape, that have been chosen. */
struct chosen {
    int count;
    double largest;
};

struct km_quota {
    long long launches, resume_at;
    bool admitted, busy;
    int rounds, complete, failures, deferrals, second_looks;
    struct km_round round;
    const char *why_spread;

    uint64_t first_variant;
    bool varied;
    struct chosen variants;
    uint64_t counted[MOST_VARIANTS];
    int counted_count;
    long long strangers, patience; /* launches of other variants, and how many earn a round */

    _Atomic int64_t longest_ns, explained_ns, unexplained_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct km_plan *plan;
static struct km_pattern wanted_range;
static struct km_index keys;
static struct km_arena arena;
static struct km_quota **quotas;
static size_t quota_count;
static struct chosen *shapes; /* by function */
static size_t function_count;
static unsigned rounds;

void km_quotas_start(const struct km_plan *the_plan)
{
    struct km_error ignored; /* kmodel has checked it */
    plan = the_plan;
    if (plan->range)
        km_pattern_init(&wanted_range, plan->range, &ignored);
}

static bool is_in_wanted_range(void)
{
    static _Thread_local struct {
        unsigned range;
        bool wanted;
    } last;
    if (!plan->range)
        return true;
    const unsigned range = km_nvtx_range();
    if (range != last.range)
        last.wanted = range && km_pattern_matches(&wanted_range, km_nvtx_text(range));
    last.range = range;
    return last.wanted;
}

static struct km_quota *quota_of(const struct km_launch_target *target)
{
    const struct {
        unsigned function;
        struct km_launch launch;
    } key = {target->function->number, target->launch};
    if (km_index_find(&keys, &key, sizeof key) == KM_NOT_FOUND) {
        struct km_quota *quota = km_arena_alloc(&arena, 1, sizeof *quota);
        quota->patience = FREQUENT;
        *KM_APPEND(quotas, quota_count) = quota;
    }
    return quotas[km_index_add(&keys, &key, sizeof key)];
}

/* After the first few, only what is far larger or comes often can take most of the time. */
static bool choose(struct chosen *chosen, int first, long long most, double size, bool frequent)
{
    if (chosen->count >= most ||
        (chosen->count >= first && size < LARGER * chosen->largest && !frequent))
        return false;
    *chosen = (struct chosen){chosen->count + 1, fmax(chosen->largest, size)};
    return true;
}

static bool admit(struct km_quota *quota, const struct km_launch_target *target)
{
    const unsigned function = target->function->number;
    while (function_count <= function)
        KM_APPEND(shapes, function_count)->count = 0;
    quota->admitted =
        quota->admitted ||
        choose(&shapes[function], plan->shapes, (long long)plan->shapes + plan->more_shapes,
               km_target_threads(target), quota->launches >= FREQUENT);
    return quota->admitted;
}

static bool was_counted(const struct km_quota *quota, uint64_t variant)
{
    for (int i = 0; i < quota->counted_count; i++)
        if (quota->counted[i] == variant)
            return true;
    return false;
}

static bool is_new_variant(struct km_quota *quota, const struct km_variant *variant)
{
    if (was_counted(quota, variant->hash))
        return false;
    const bool frequent = ++quota->strangers >= quota->patience;
    if (!choose(&quota->variants, FIRST_VARIANTS, MOST_VARIANTS, variant->size, frequent))
        return false;
    quota->strangers = 0;
    quota->patience *= frequent ? LARGER : 1;
    return true;
}

/* The arguments that can be seen do not tell all: most of the time went to far longer launches. */
static bool needs_second_look(struct km_quota *quota)
{
    if (quota->second_looks == MOST_SECOND_LOOKS || quota->unexplained_ns <= quota->explained_ns)
        return false;
    quota->second_looks++;
    quota->unexplained_ns = 0;
    return true;
}

/* A far larger launch does not wait for the round that is open. */
static bool has_round(struct km_quota *quota, const struct km_variant *variant)
{
    const bool curious = plan->samples > 1;
    if (quota->round.number && !(curious && variant->size >= LARGER * quota->variants.largest))
        return true;
    const bool novel = curious && is_new_variant(quota, variant);
    if (!novel && quota->round.number)
        return true;
    if (!novel && quota->rounds >= plan->samples && !(curious && needs_second_look(quota)))
        return false;
    const bool repeat = was_counted(quota, variant->hash);
    quota->rounds++;
    quota->round = (struct km_round){++rounds, *variant, .repeat = repeat,
                                     .watched = repeat && quota->round.watched};
    return true;
}

/*
 * If some argument changes with every launch, the trace will have to show that it changes no work.
 * A struct may differ only in its padding, so the first round does not wait for one to come again.
 */
static bool will_do(struct km_quota *quota, const struct km_variant *variant)
{
    struct km_round *round = &quota->round;
    if (variant->hash == round->variant.hash || round->misses > MOST_MISSES ||
        (quota->rounds == 1 && variant->plain_hash == round->variant.plain_hash))
        return true;
    if (++round->misses > MOST_MISSES)
        round->watched = false;
    return false;
}

static enum km_launch_step step_for(struct km_quota *quota, const struct km_launch_target *target)
{
    struct km_round *round = &quota->round;
    if (round->group == 0)
        quota->why_spread = km_safety_against_replay(target->function->device);
    round->may_replay = !quota->why_spread;
    if (plan->schedule == KM_SCHEDULE_REPLAY && !quota->why_spread)
        return KM_STEP_REPLAY;
    if (!km_safety_is_alone() && !round->watched)
        return KM_STEP_WATCH;
    /* Only a single pass sees the caches as the program left them. */
    return quota->why_spread || round->repeat || round->group > 0 ? KM_STEP_PASS : KM_STEP_REPLAY;
}

static enum km_launch_step take(struct km_quota *quota, struct km_launch_target *target,
                                void *const *arguments)
{
    target->warm_up = quota->launches++ == 0;
    if (target->warm_up)
        quota->first_variant = target->variant.hash;
    target->varied = quota->varied |= target->variant.hash != quota->first_variant;
    if (quota->busy || quota->launches <= plan->skip || quota->launches < quota->resume_at ||
        quota->failures >= MOST_FAILURES || !admit(quota, target) ||
        !has_round(quota, &target->variant) || !will_do(quota, &target->variant))
        return KM_STEP_NONE;
    if (!target->warm_up && km_safety_is_being_timed() && quota->deferrals++ < MOST_DEFERRALS)
        return KM_STEP_NONE;
    if (plan->schedule != KM_SCHEDULE_REPLAY &&
        km_safety_reaches_host(target->function, arguments)) {
        km_function_exclude(target->function,
                            "it is given memory of the host, which it may wait for");
        return KM_STEP_NONE;
    }
    quota->busy = true;
    return step_for(quota, target);
}

void km_quota_claim(struct km_launch_target *target, void *const *arguments)
{
    target->step = KM_STEP_NONE;
    if (!target->function->chosen || *target->function->waits || !is_in_wanted_range())
        return;
    km_lock(&lock);
    target->quota = quota_of(target);
    target->step = take(target->quota, target, arguments);
    target->round = target->quota->round;
    km_unlock(&lock);
}

static void advance(struct km_quota *quota, const struct km_round *round)
{
    quota->round = *round;
    if (round->ns > (double)quota->longest_ns)
        quota->longest_ns = (int64_t)round->ns;
    if (!round->complete)
        return;
    quota->round.number = 0;
    quota->complete++;
    if (!round->repeat && !round->unlike && quota->counted_count < MOST_VARIANTS)
        quota->counted[quota->counted_count++] = round->variant.hash;
}

void km_quota_settle(struct km_launch_target *target, enum km_settlement settlement)
{
    struct km_quota *quota = target->quota;
    if (target->step == KM_STEP_NONE)
        return;
    target->step = KM_STEP_NONE;
    km_lock(&lock);
    quota->busy = false;
    if (settlement == KM_DONE)
        advance(quota, &target->round);
    else if (settlement == KM_FAILED)
        quota->resume_at = quota->launches + (1 << quota->failures++);
    else if (settlement == KM_STALLED)
        quota->rounds = 0;
    km_unlock(&lock);
}

void km_quota_observe(struct km_quota *quota, int64_t ns)
{
    const int64_t noise_ns = 10000;
    if (quota->longest_ns > 0 && ns > 0)
        *(ns > 2 * quota->longest_ns + noise_ns ? &quota->unexplained_ns : &quota->explained_ns) +=
            ns;
}

static void explain(const struct km_quota *quota, unsigned *told)
{
    const bool unfinished = quota->rounds > 0 && !quota->complete;
    const bool reasons[] = {quota->launches > plan->skip && !quota->admitted,
                            unfinished && quota->deferrals > 0, unfinished && quota->failures > 0,
                            unfinished && quota->why_spread};
    unsigned reason = 0;
    while (reason < KM_COUNT(reasons) && !reasons[reason])
        reason++;
    if (*told >> reason & 1)
        return;
    *told |= 1U << reason;
    if (reason == 0)
        km_log_note("a function has more launch shapes than were counted; " KM_CURE_SHAPES);
    else if (reason == 1)
        km_log_note("some kernels lack counts because the program was timing them with events, as "
                    "an autotuner does; launch them more often, or " KM_CURE_REPLAY);
    else if (reason == 2)
        km_log_note("some kernels lack counts because counting them failed, or other work kept the "
                    "GPU busy");
    else if (reason == 3)
        km_log_note(
            "some kernels lack counts because they ran too few times with the same "
            "arguments. Each launch gave one group of counters and none was replayed, since "
            "%s. Launch them more often%s",
            quota->why_spread,
            plan->cold ? "" : ", or " KM_CURE_REPLAY " if no kernel waits or shares memory");
}

void km_quotas_explain(void)
{
    unsigned told = 0;
    km_lock(&lock);
    for (size_t i = 0; i < quota_count; i++)
        explain(quotas[i], &told);
    km_unlock(&lock);
}
