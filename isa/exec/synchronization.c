/* Barriers, fences and waits. Their state depends on time, so these only put their operands into a request.
 */
#include "isa/exec/addresses.h"

static uint32_t scalar(Stepper *stepper, const Instr *instr, uint32_t source, uint64_t lane)
{
    require_known(stepper, instr, &instr->src[source], 1U << lane);
    return (uint32_t)operand_in_lane(stepper, &instr->src[source], lane);
}

void execute_count(Stepper *stepper, const Instr *instr, Request *request)
{
    request->count = scalar(stepper, instr, 0, lowest_bit(request->lanes));
}

/* Whatever orders global memory beyond the block makes a round trip to L2. */
void execute_fence(Stepper *stepper, const Instr *instr, Request *request)
{
    (void)stepper;
    if (opcode_of(instr) == OP_cluster_arrive)
        request->scope = has(instr, MOD_relaxed) ? FENCE_LOCAL : FENCE_DEVICE;
    else if (has(instr, MOD_tensormap))
        request->scope = FENCE_TENSOR_MAP;
    else if (has(instr, MOD_mbarrier_init) || has(instr, MOD_sync_restrict))
        request->scope = FENCE_LOCAL;
    else
        request->scope =
            has(instr, MOD_cta) || instr->form.space == SPACE_SHARED ? FENCE_BLOCK : FENCE_DEVICE;
}

void execute_barrier(Stepper *stepper, const Instr *instr, Request *request)
{
    const uint32_t lane = lowest_bit(request->lanes);
    const bool reduces = opcode_of(instr) == OP_bar_red;
    request->barrier = scalar(stepper, instr, 0, lane) % NAMED_BARRIERS;
    request->count = instr->src_count > 1U + reduces ? scalar(stepper, instr, 1, lane) : 0;
    request->reduction = REDUCE_NONE;
    request->votes = 0;
    if (!reduces || !instr->is_needed)
        return;
    const Operand *vote = &instr->src[instr->src_count - 1];
    require_known(stepper, instr, vote, request->lanes);
    const uint32_t ayes = value_mask(shapes_of(stepper), read_operand(stepper, vote));
    request->reduction = has(instr, MOD_popc) ? REDUCE_COUNT : has(instr, MOD_and) ? REDUCE_ALL : REDUCE_ANY;
    request->votes = count_bits((request->reduction == REDUCE_ALL ? ~ayes : ayes) & request->lanes);
    stepper->asking_lanes[1] = request->lanes;
}

RARE void request_mbarrier(Stepper *stepper, const Instr *instr, const Operand *operand, uint64_t lane,
                           MbarrierRequest use, Request *request)
{
    const Place place = locate_operand(stepper, instr, instr->form.space, operand, sizeof(uint64_t), lane);
    if (place.region && place.space != SPACE_SHARED && place.space != SPACE_CLUSTER)
        halt(stepper, HALT_OUT_OF_BOUNDS, instr->line,
             "uses an mbarrier outside shared memory; declare it as .shared");
    use.rank = place.rank;
    use.address = (uint32_t)place.address;
    MbarrierRequest *last = &request->mbarriers[MAX(request->mbarrier_count, 1) - 1];
    if (!request->mbarrier_count || last->rank != use.rank || last->address != use.address ||
        last->parity != use.parity) {
        request->mbarriers[request->mbarrier_count++] = use;
    } else if (instr->action != ACTION_mbarrier_init) {
        last->change.arrivals += use.change.arrivals;
        last->change.drops += use.change.drops;
        last->change.bytes += use.change.bytes;
    }
}

static MbarrierChange change_by_lane(Stepper *stepper, const Instr *instr, uint64_t lane)
{
    const int32_t operand =
        instr->src_count > 1 ? (int32_t)(scalar(stepper, instr, 1, lane) & low_bits(20)) : 1;
    const bool expects = has(instr, MOD_expect_tx);
    switch (opcode_of(instr)) {
    case OP_mbar_expect: return (MbarrierChange){ .bytes = operand };
    case OP_mbar_complete: return (MbarrierChange){ .bytes = -operand };
    case OP_mbar_inval: return (MbarrierChange){ 0 };
    default: {
        const int32_t arrivals = expects ? 1 : operand;
        return (MbarrierChange){ arrivals, opcode_of(instr) == OP_mbar_drop ? arrivals : 0,
                                 expects ? operand : 0 };
    }
    }
}

void execute_mbarrier_update(Stepper *stepper, const Instr *instr, Request *request)
{
    const bool as_one = is_the_same_in_all_lanes(stepper, instr);
    const int32_t times =
        as_one && instr->action != ACTION_mbarrier_init ? (int32_t)count_bits(request->lanes) : 1;
    FOR_EACH_BIT (lane, as_one ? 1 : request->lanes) {
        const MbarrierChange one = change_by_lane(stepper, instr, lane);
        request_mbarrier(
            stepper, instr, instr->src, lane,
            (MbarrierRequest){ .change = { one.arrivals * times, one.drops * times, one.bytes * times } },
            request);
    }
    request->was_counted = has(instr, MOD_noinc);
    request->wants_answer = instr->is_needed;
    stepper->asking_lanes[1] = request->lanes;
}

/* The low bit of a state token is the parity of its phase, so both forms of the test are one. */
void execute_mbarrier_test(Stepper *stepper, const Instr *instr, Request *request)
{
    FOR_EACH_BIT (lane, is_the_same_in_all_lanes(stepper, instr) ? 1 : request->lanes)
        request_mbarrier(stepper, instr, instr->src, lane,
                         (MbarrierRequest){ .parity = scalar(stepper, instr, 1, lane) & 1 }, request);
    request->suspends = opcode_of(instr) == OP_mbar_try;
    request->count = instr->src_count > 2 ? scalar(stepper, instr, 2, lowest_bit(request->lanes)) : 0;
    request->waits_alone = stepper->path_count == 0;
    stepper->asking_lanes[0] = request->lanes;
}
