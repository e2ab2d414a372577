/* Special registers, and the instructions by which a warp's lanes exchange values. */
#include "isa/exec/compute.h"
#include "isa/exec/warp_state.h"

static uint32_t along(Dim3 size, uint32_t axis)
{
    return axis == 0 ? size.x : axis == 1 ? size.y : size.z;
}

static uint64_t special_in_lane(const Stepper *stepper, Special special, uint32_t axis, uint32_t lane)
{
    const Machine *machine = stepper->machine;
    const BlockState *block = stepper->block;
    const Dim3 threads = machine->launch->block, grid = machine->launch->grid,
               cluster = machine->program->cluster;
    const uint32_t thread = stepper->warp * WARP_SIZE + lane;
    switch (special) {
    case SPECIAL_tid:
        return axis == 0   ? thread % threads.x
               : axis == 1 ? thread / threads.x % threads.y
                           : thread / threads.x / threads.y;
    case SPECIAL_ntid: return along(threads, axis);
    case SPECIAL_ctaid: return along(block->id, axis);
    case SPECIAL_nctaid: return along(grid, axis);
    case SPECIAL_clusterid: return along(block->id, axis) / along(cluster, axis);
    case SPECIAL_nclusterid: return along(grid, axis) / along(cluster, axis);
    case SPECIAL_cluster_ctaid: return along(block->id, axis) % along(cluster, axis);
    case SPECIAL_cluster_nctaid: return along(cluster, axis);
    case SPECIAL_cluster_ctarank: return block->rank;
    case SPECIAL_cluster_nctarank: return dim3_volume(cluster);
    case SPECIAL_is_explicit_cluster:
        return machine->launch->has_cluster || machine->program->kernel->required_cluster[0];
    case SPECIAL_laneid: return lane;
    case SPECIAL_lanemask_eq: return 1U << lane;
    case SPECIAL_lanemask_le: return low_bits(lane + 1);
    case SPECIAL_lanemask_lt: return low_bits(lane);
    case SPECIAL_lanemask_ge: return ~low_bits(lane);
    case SPECIAL_lanemask_gt: return ~low_bits(lane + 1);
    case SPECIAL_warpid: return stepper->slot % machine->gpu->sm.warps;
    case SPECIAL_nwarpid: return machine->gpu->sm.warps;
    case SPECIAL_smid: return block->sm;
    case SPECIAL_nsmid: return machine->gpu->chip.sms;
    case SPECIAL_dynamic_smem_size: return machine->launch->dynamic_shared_bytes;
    case SPECIAL_total_smem_size: return block->shared.size - machine->gpu->shared.reserved_bytes;
    case SPECIAL_aggr_smem_size: return block->shared.size;
    default: return 0;
    }
}

void execute_special_register(Stepper *stepper, const Instr *instr, Request *request)
{
    const Special special = (Special)(instr->src[0].bits / AXES);
    const uint32_t axis = (uint32_t)(instr->src[0].bits % AXES);
    if (special_is_uniform[special]) {
        write_result(stepper, instr->dst, uniform(special_in_lane(stepper, special, axis, 0)),
                     request->lanes);
        return;
    }
    bool found = false;
    Memo *memo = recall(stepper, instr, (Value[MAX_COMPUTE_SOURCES]){ uniform(stepper->warp) }, &found);
    if (!found) {
        uint64_t lanes[WARP_SIZE];
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
            lanes[lane] = special_in_lane(stepper, special, axis, lane);
        memo->out = value_of_lanes(shapes_of(stepper), lanes, 0, 32);
    }
    write_result(stepper, instr->dst, memo->out, request->lanes);
}

void execute_clock(Stepper *stepper, const Instr *instr, Request *request)
{
    const Special special = (Special)(instr->src[0].bits / AXES);
    const uint64_t time = special >= SPECIAL_globaltimer ? (uint64_t)stepper->machine->now.nanoseconds
                                                         : stepper->machine->now.cycle;
    const bool is_upper_half = special == SPECIAL_clock_hi || special == SPECIAL_globaltimer_hi;
    write_result(stepper, instr->dst, uniform(is_upper_half ? time >> 32 : time), request->lanes);
}

void execute_activemask(Stepper *stepper, const Instr *instr, Request *request)
{
    write_result(stepper, instr->dst, uniform(request->lanes), request->lanes);
}

/* The lanes that `lane` works with: those running that its member mask, the last source, names. */
static uint32_t members_for(const Stepper *stepper, const Instr *instr, uint64_t lane, uint32_t lanes)
{
    return (uint32_t)operand_in_lane(stepper, &instr->src[instr->src_count - 1], lane) & lanes;
}

void execute_elect(Stepper *stepper, const Instr *instr, Request *request)
{
    if (!instr->is_needed)
        return;
    const uint32_t leader = lowest_bit(request->lanes);
    bool found = false;
    Memo *memo = recall(stepper, instr, (Value[MAX_COMPUTE_SOURCES]){ uniform(leader) }, &found);
    if (!found)
        memo->out = value_of_mask(shapes_of(stepper), 1U << leader);
    write_result(stepper, &instr->dst[instr->dst_count - 1], memo->out, request->lanes);
    if (instr->dst_count > 1)
        write_result(stepper, instr->dst, uniform(leader), request->lanes);
}

/* Runs `of_group` for each lane on the lanes that it works with. The result is unknown if any of theirs is.
 */
static void exchange(Stepper *stepper, const Instr *instr, const Operand *result, uint32_t lanes,
                     uint64_t (*of_group)(const Stepper *, const Instr *, uint64_t lane, uint32_t members))
{
    uint64_t results[WARP_SIZE] = { 0 };
    uint32_t unknown = 0;
    FOR_EACH_BIT (lane, result->reg ? lanes : 0) {
        const uint32_t members = members_for(stepper, instr, lane, lanes) | 1U << lane;
        results[lane] = of_group(stepper, instr, lane, members);
        unknown |= (uint32_t)((read_operand(stepper, instr->src).unknown & members) != 0) << lane;
    }
    write_lanes(stepper, result, results, unknown, lanes);
}

static uint64_t vote_of(const Stepper *stepper, const Instr *instr, uint64_t lane, uint32_t members)
{
    (void)lane;
    const uint32_t ayes = value_mask(shapes_of(stepper), read_operand(stepper, instr->src)) & members;
    if (has(instr, MOD_ballot))
        return ayes;
    return has(instr, MOD_any) ? ayes != 0 : ayes == members || (has(instr, MOD_uni) && ayes == 0);
}

void execute_vote(Stepper *stepper, const Instr *instr, Request *request)
{
    exchange(stepper, instr, instr->dst, request->lanes, vote_of);
}

static uint64_t lanes_matching(const Stepper *stepper, const Instr *instr, uint64_t lane, uint32_t members)
{
    uint32_t equal = 0;
    FOR_EACH_BIT (other, members)
        if (compare(type_of(instr), operand_in_lane(stepper, instr->src, other),
                    operand_in_lane(stepper, instr->src, lane)) == IF_EQUAL)
            equal |= 1U << other;
    return has(instr, MOD_all) && equal != members ? 0 : equal;
}

static uint64_t all_match(const Stepper *stepper, const Instr *instr, uint64_t lane, uint32_t members)
{
    return lanes_matching(stepper, instr, lane, members) != 0;
}

void execute_match(Stepper *stepper, const Instr *instr, Request *request)
{
    if (instr->dst_count > 1)
        exchange(stepper, instr, &instr->dst[1], request->lanes, all_match);
    exchange(stepper, instr, instr->dst, request->lanes, lanes_matching);
}

static uint64_t reduction_of(const Stepper *stepper, const Instr *instr, uint64_t lane, uint32_t members)
{
    uint64_t total = operand_in_lane(stepper, instr->src, lane);
    FOR_EACH_BIT (other, members & ~(1U << lane))
        total = reduce(instr, total, operand_in_lane(stepper, instr->src, other), 0);
    return total;
}

void execute_redux(Stepper *stepper, const Instr *instr, Request *request)
{
    exchange(stepper, instr, instr->dst, request->lanes, reduction_of);
}

/* The lane that `lane` reads, or -1 if that is outside its segment. */
static int32_t shuffle_source(const Stepper *stepper, const Instr *instr, int32_t lane)
{
    const int32_t b = (int32_t)(operand_in_lane(stepper, &instr->src[1], (uint32_t)lane) & 31);
    const int32_t c = (int32_t)(operand_in_lane(stepper, &instr->src[2], (uint32_t)lane) & 0x1f1f);
    const int32_t segment = c >> 8, first = lane & segment, bound = first | (c & 31 & ~segment);
    if (has(instr, MOD_up))
        return lane - b >= bound ? lane - b : -1;
    const int32_t source = has(instr, MOD_down)   ? lane + b
                           : has(instr, MOD_bfly) ? lane ^ b
                                                  : first | (b & ~segment);
    return source <= bound ? source : -1;
}

void execute_shuffle(Stepper *stepper, const Instr *instr, Request *request)
{
    if (!instr->is_needed)
        return;
    const Value value = read_operand(stepper, instr->src);
    const bool wants_validity = instr->dst_count > 1 && instr->dst[1].reg;
    const uint32_t selector_unknown = read_operand(stepper, &instr->src[1]).unknown;
    if (value.shape == UNIFORM && !value.unknown && !wants_validity) {
        write_result(stepper, instr->dst, value, request->lanes);
        return;
    }
    uint64_t results[WARP_SIZE] = { 0 }, valid[WARP_SIZE] = { 0 };
    uint32_t unknown = selector_unknown;
    FOR_EACH_BIT (lane, request->lanes) {
        const int32_t source = shuffle_source(stepper, instr, (int32_t)lane);
        const uint64_t from = source < 0 ? lane : (uint64_t)source;
        results[lane] = value_in_lane(shapes_of(stepper), value, from);
        valid[lane] = source >= 0;
        unknown |= (value.unknown >> from & 1) << lane;
    }
    write_lanes(stepper, instr->dst, results, unknown, request->lanes);
    if (wants_validity)
        write_lanes(stepper, &instr->dst[1], valid, selector_unknown, request->lanes);
}
