#include "model/query.h"

bool km_query_checks_launches(const struct km_query *query)
{
    return query->use >= KM_CHECK;
}

bool km_query_changes_launch(const struct km_query *query)
{
    bool changes = false;
    for (int part = 0; part < KM_LAUNCH_PARTS; part++)
        changes |= query->launch[part].given;
    return changes;
}

bool km_query_sets_shared(const struct km_query *query)
{
    return query->launch[KM_SET_SHARED].given || query->launch[KM_SET_DYNAMIC_SHARED].given;
}

int km_query_sweeps(const struct km_query *query, struct km_sweep sweeps[KM_SWEPT_AXES])
{
    const struct km_override *launch = query->launch;
    sweeps[KM_SWEPT_BLOCK] = launch[KM_SET_BLOCK].values;
    sweeps[KM_SWEPT_REGISTERS] = launch[KM_SET_REGISTERS].values;
    sweeps[KM_SWEPT_SHARED] =
        launch[launch[KM_SET_SHARED].given ? KM_SET_SHARED : KM_SET_DYNAMIC_SHARED].values;
    return (sweeps[0].step > 0) + (sweeps[1].step > 0) + (sweeps[2].step > 0);
}

int km_sweep_steps(const struct km_sweep *sweep)
{
    return sweep->step ? (sweep->last - sweep->first) / sweep->step + 1 : 1;
}

double km_query_launches(const struct km_query *query)
{
    struct km_sweep sweeps[KM_SWEPT_AXES];
    km_query_sweeps(query, sweeps);
    return (double)km_sweep_steps(&sweeps[0]) * km_sweep_steps(&sweeps[1]) *
           km_sweep_steps(&sweeps[2]);
}

void km_query_values(const struct km_query *query, int number, int values[KM_SWEPT_AXES])
{
    struct km_sweep sweeps[KM_SWEPT_AXES];
    km_query_sweeps(query, sweeps);
    for (int axis = KM_SWEPT_AXES; axis-- > 0; number /= km_sweep_steps(&sweeps[axis]))
        values[axis] =
            sweeps[axis].first + number % km_sweep_steps(&sweeps[axis]) * sweeps[axis].step;
}

struct km_query km_query_over(const struct km_query *query, const struct km_query *saved)
{
    struct km_query both = *query;
    if (!saved)
        return both;
    struct km_selection *selection = &both.selection;
    if (!selection->kernel_count) {
        selection->kernels = saved->selection.kernels;
        selection->kernel_count = saved->selection.kernel_count;
    }
    selection->process = selection->process ? selection->process : saved->selection.process;
    selection->range = selection->range ? selection->range : saved->selection.range;

    const bool both_check = km_query_checks_launches(query) && km_query_checks_launches(saved);
    if (!query->device_count && (query->use == saved->use || both_check)) {
        both.devices = saved->devices;
        both.device_count = saved->device_count;
        both.default_devices = saved->default_devices;
    }
    if (both_check && saved->use == KM_CHECK &&
        (saved->device_count || km_query_changes_launch(saved)))
        both.use = KM_CHECK; /* it was saved as a calculation, not as a run */
    const bool sets_shared = km_query_sets_shared(query);
    for (int part = 0; both_check && part < KM_LAUNCH_PARTS; part++) {
        const bool is_shared = part == KM_SET_SHARED || part == KM_SET_DYNAMIC_SHARED;
        if (!(is_shared ? sets_shared : query->launch[part].given))
            both.launch[part] = saved->launch[part];
    }
    return both;
}
