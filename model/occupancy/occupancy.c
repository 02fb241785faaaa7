/* How many blocks an SM holds at once: the least that any one resource allows. */
#include <kmodel.h>
#include <math.h>

enum {
    REGISTER_UNIT = 256, /* a warp's registers are allocated in these */
    MOST_WARP_REGISTERS = 256 * KM_WARP_THREADS,
    TMEM_UNIT = 32,
    LAUNCH_CHECK_WARPS = 4 /* the driver tests a block's registers as if warps came in fours */
};

/* Every unit is a power of two. */
static int round_up(int value, int unit)
{
    return (value + unit - 1) & -unit;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Unsigned division is the quicker, and a divisor of 0 needs no branch, which could be
 * mispredicted. */
static int how_many(int room, int each)
{
    return (int)((unsigned)room / (unsigned)(each | !each)) | (KM_NO_LIMIT & -!each);
}

static int only_if(bool allowed, int count)
{
    return count & -(int)allowed;
}

static int warps_of(const struct km_block *block)
{
    return how_many(block->threads + KM_WARP_THREADS - 1, KM_WARP_THREADS);
}

static int warp_registers_of(const struct km_block *block)
{
    return round_up(block->registers * KM_WARP_THREADS, REGISTER_UNIT);
}

static int shared_bytes_of(const struct km_limits *sm, const struct km_block *block)
{
    return round_up(block->shared_bytes + sm->shared_reserved_bytes, sm->shared_unit_bytes);
}

static int warps_by_size(const struct km_limits *sm, const struct km_block *block)
{
    return only_if(block->threads <= KM_MAX_BLOCK_THREADS, sm->warps);
}

/* A warp takes all its registers from one sub-partition's share of the register file. */
static int warps_by_registers(const struct km_limits *sm, const struct km_block *block)
{
    const int registers = warp_registers_of(block);
    if (!registers)
        return KM_NO_LIMIT;
    const int checked =
        least(registers, MOST_WARP_REGISTERS) * round_up(warps_of(block), LAUNCH_CHECK_WARPS);
    return only_if((registers <= MOST_WARP_REGISTERS) & (checked <= sm->registers_per_block),
                   sm->registers / (sm->sub_partitions * registers) * sm->sub_partitions);
}

/* The smallest configuration that meets the carveout and holds one block; the largest without. */
static int shared_config(const struct km_limits *sm, const struct km_block *block, int allocated)
{
    if (!block->has_carveout)
        return sm->shared_bytes;
    const struct km_list *configs = &sm->shared_configs_kib;
    const int wanted = block->carveout_bytes > allocated ? block->carveout_bytes : allocated;
    int too_small = 0;
    for (int i = 0; i < configs->count; i++)
        too_small += 1024 * configs->values[i] < wanted;
    return too_small < configs->count ? 1024 * configs->values[too_small] : sm->shared_bytes;
}

static int by_shared_memory(const struct km_limits *sm, int allocated, int config)
{
    return only_if(allocated <= sm->shared_bytes_per_block + sm->shared_reserved_bytes,
                   how_many(config, allocated));
}

/* For a resource that limits blocks only where the SM counts it. */
static int by_shares(int per_sm, int per_block)
{
    return per_sm ? how_many(per_sm, per_block) : KM_NO_LIMIT;
}

/*
 * Columns come in powers of two. The driver does not know how many a block will ask for, so it
 * counts the virtual resources that the cubin states.
 */
static int by_tensor_memory(const struct km_limits *sm, const struct km_block *block)
{
    int blocks = KM_NO_LIMIT;
    if (block->tmem_columns) {
        blocks = sm->tmem_columns / TMEM_UNIT;
        for (int columns = TMEM_UNIT; blocks && columns < block->tmem_columns; columns *= 2)
            blocks /= 2;
    }
    return least(blocks, by_shares(sm->virtual_resources, block->virtual_resources));
}

struct km_occupancy km_occupancy_of(const struct km_limits *sm, const struct km_block *block)
{
    if (!sm->warps)
        return (struct km_occupancy){KM_UNKNOWN_LIMITS, KM_UNKNOWN_LIMITS, NAN};
    const int warps = warps_of(block);
    const int registers = warp_registers_of(block);
    const int shared = shared_bytes_of(sm, block);
    const int config = shared_config(sm, block, shared);
    const int limit[KM_RESOURCES] = {
        [KM_WARPS] = warps_by_size(sm, block) / warps,
        [KM_BLOCKS] = sm->blocks,
        [KM_REGISTERS] = registers ? warps_by_registers(sm, block) / warps : KM_NO_LIMIT,
        [KM_SHARED_MEMORY] = by_shared_memory(sm, shared, config),
        [KM_BARRIERS] = by_shares(sm->barriers, block->barriers),
        [KM_TENSOR_MEMORY] = by_tensor_memory(sm, block),
    };

    int blocks = KM_NO_LIMIT;
    unsigned limiters = 0;
    for (int resource = 0; resource < KM_RESOURCES; resource++)
        blocks = least(blocks, limit[resource]);
    for (int resource = 0; resource < KM_RESOURCES; resource++)
        limiters |= (unsigned)(limit[resource] == blocks) << resource;
    return (struct km_occupancy){
        .blocks_per_sm = blocks,
        .warps_per_sm = blocks * warps,
        .theoretical = (double)(blocks * warps) / sm->warps,
        .limit = {limit[0], limit[1], limit[2], limit[3], limit[4], limit[5]},
        .limiters = limiters,
        .warps_per_block = warps,
        .registers_per_warp = registers,
        .shared_bytes_per_block = shared,
        .shared_bytes_per_sm = config,
    };
}

/* The same least, with fewer divisions. */
__attribute__((flatten)) int km_blocks_per_sm(const struct km_limits *sm,
                                              const struct km_block *block)
{
    if (!sm->warps)
        return KM_UNKNOWN_LIMITS;
    const int warps = least(warps_by_size(sm, block), warps_by_registers(sm, block));
    int blocks = least(sm->blocks, warps / warps_of(block));
    blocks = least(blocks, by_shares(sm->barriers, block->barriers));
    if (block->tmem_columns | block->virtual_resources)
        blocks = least(blocks, by_tensor_memory(sm, block));
    const int shared = shared_bytes_of(sm, block);
    return least(blocks, by_shared_memory(sm, shared, shared_config(sm, block, shared)));
}

int km_carveout_bytes(const struct km_limits *sm, int percent)
{
    return sm->shared_bytes * percent / 100;
}

const char *km_resource_name(enum km_resource resource)
{
    static const char *const names[] = {"warps",         "blocks",   "registers",
                                        "shared_memory", "barriers", "tensor_memory"};
    return names[resource];
}
