/* Boils a Request down to the numbers that a line of a trace can state. */
#include "isa/address_map.h"
#include "isa/trace/recording.h"

enum { MAX_MAPS = 128 };

static uint32_t in_cluster(uint32_t rank, uint32_t address)
{
    return rank << RANK_SHIFT | address;
}

/* Returns the least address. */
static uint64_t tally_lanes(Recording *recording, LaneTally *tally, const WarpAccess *access, bool may_pair)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    FOR_EACH_BIT (lane, access->lanes) {
        least = MIN(least, access->offsets[lane]);
        most = MAX(most, access->offsets[lane]);
    }
    const uint32_t lanes = count_bits(access->lanes);
    if (lanes > tally->lanes) {
        *tally = (LaneTally){ .bytes = access->bytes };
        FOR_EACH_BIT (lane, access->lanes)
            tally->offsets[tally->lanes++] = access->offsets[lane] - least;
    }
    if (lanes == tally->lanes) {
        const Footprint *footprint = coalesce(recording->coalescer, access, may_pair);
        tally->accesses++;
        tally->wavefronts += footprint->wavefronts;
        tally->lines += footprint->line_count;
        tally->distinct += footprint->distinct;
        tally->span += (double)most - (double)least + access->bytes;
    }
    return access->base + (uint64_t)least;
}

uint32_t buffer_holding(const Recording *recording, uint64_t address)
{
    uint32_t index = 0;
    while (index + 1 < recording->buffer_count &&
           !region_holds(&recording->memory->buffers[index], address, 1))
        index++;
    return index;
}

/* A prefetch may lie nowhere, and does no harm among the module's variables. */
static void place_globally(Recording *recording, uint64_t address, Use *use)
{
    const Region *regions = recording->memory->buffers;
    use->array = (uint16_t)buffer_holding(recording, address);
    const uint64_t offset = use->array + 1U < recording->buffer_count
                                ? address - regions[use->array].start
                                : (uint32_t)(address - MODULE_DATA_BASE);
    use->global_low = (uint32_t)offset;
    use->global_high = (uint32_t)(offset >> 32);
    use->space = SPACE_GLOBAL;
    recording->tallies[use->operation].array = use->array;
}

static void describe_access(Recording *recording, const Request *request, Use *use)
{
    AccessTally *tally = &recording->tallies[use->operation];
    const Action action = action_of(recording, use);
    const WarpAccess *access = &request->access;
    use->count = (int32_t)count_bits(access->lanes);
    use->space =
        action == ACTION_async_copy || action == ACTION_prefetch ? SPACE_GLOBAL : (uint8_t)request->space;
    use->array = use->space == SPACE_GLOBAL ? tally->array : 0;
    if (action == ACTION_async_copy)
        use->shared = (uint32_t)tally_lanes(recording, &tally->shared, &request->shared_side, false);
    if (use->space == SPACE_GLOBAL && access->lanes)
        place_globally(recording, tally_lanes(recording, &tally->global, access, false), use);
    else if (use->space == SPACE_SHARED || use->space == SPACE_CLUSTER)
        use->shared = (uint32_t)tally_lanes(recording, &tally->shared, access,
                                            action == ACTION_load && !request->is_matrix);
    else if (use->space != SPACE_GLOBAL)
        use->shared = (uint32_t)access->base;
    if (request->mbarrier_count)
        use->barrier = in_cluster(request->mbarriers[0].rank, request->mbarriers[0].address);
}

/* Past MAX_MAPS, an operation goes on with the map that it had. */
static uint16_t array_of_map(Recording *recording, const TensorLayout *layout, uint16_t *last)
{
    GArray *maps = recording->maps;
    uint32_t index = 0;
    for (; index < maps->len; index++) {
        const TensorLayout *known = &g_array_index(maps, TensorLayout, index);
        if (known->address == layout->address && known->rank == layout->rank &&
            known->element_bytes == layout->element_bytes &&
            memcmp(known->dims, layout->dims, sizeof known->dims) == 0 &&
            memcmp(known->box, layout->box, sizeof known->box) == 0 &&
            memcmp(known->strides, layout->strides, sizeof known->strides) == 0)
            break;
    }
    if (index == maps->len && index >= MAX_MAPS && *last)
        return *last;
    if (index == maps->len)
        g_array_append_vals(maps, layout, 1);
    return *last = (uint16_t)(recording->buffer_count + index);
}

static void log_copies(Recording *recording, WarpLog *log, const Request *request, Use use, uint32_t rank)
{
    const Program *program = recording->program;
    const bool is_tensor = program->operations[use.operation].instr->form.rank != 0;
    for (uint32_t i = 0; i < request->copy_count; i++) {
        const BulkCopy *copy = &request->copies[i];
        if (is_tensor) {
            use.space = SPACE_GLOBAL;
            use.array =
                array_of_map(recording, &request->tiles[i].layout, &recording->tallies[use.operation].array);
            memcpy(use.corner, request->tiles[i].corner, request->tiles[i].layout.rank * sizeof *use.corner);
        } else if (copy->kind == BULK_SHARED_TO_SHARED) {
            use.source = copy->shared_source;
        } else {
            place_globally(recording, copy->box.address, &use);
        }
        use.shared = copy->receivers ? copy->shared_target : copy->shared_source;
        use.barrier = copy->receivers ? in_cluster(rank, copy->barrier) : 0;
        use.count = (int32_t)copy->receivers;
        use.number = (int32_t)copy->bytes;
        g_array_append_val(log->uses, use);
    }
}

static void log_mbarriers(const Recording *recording, WarpLog *log, const Request *request, Use use)
{
    const bool tests = action_of(recording, &use) == ACTION_mbarrier_test;
    for (const MbarrierRequest *barrier = request->mbarriers;
         barrier < request->mbarriers + request->mbarrier_count; barrier++) {
        use.barrier = in_cluster(barrier->rank, barrier->address);
        use.count = tests ? 0 : barrier->change.arrivals; /* a test's says that it has passed */
        use.number = tests ? (int32_t)barrier->parity : ABS(barrier->change.bytes) / MAX(use.count, 1);
        use.source = tests ? request->count : 0;
        g_array_append_val(log->uses, use);
    }
}

void log_request(Recording *recording, WarpLog *log, const BlockState *block, const Operation *operation,
                 Cycle at, const Request *request)
{
    Use use = { .operation = (uint32_t)(operation - recording->program->operations), .point = (uint32_t)at };
    const Details *details = &request->details;
    switch ((Action)operation->action) {
    case ACTION_collective:
    case ACTION_clock:
    case ACTION_shuffle: return;
    case ACTION_bulk_copy: log_copies(recording, log, request, use, block->rank); return;
    case ACTION_async_arrive:
    case ACTION_mbarrier_init:
    case ACTION_mbarrier_update:
    case ACTION_mbarrier_test: log_mbarriers(recording, log, request, use); return;
    case ACTION_parameter:
    case ACTION_constant:
    case ACTION_load:
    case ACTION_store:
    case ACTION_atomic:
    case ACTION_prefetch:
    case ACTION_async_copy: describe_access(recording, request, &use); break;
    case ACTION_wgmma:
        use.shared = (uint32_t)(details->operand_count ? details->operands[0].address
                                                       : recording->gpu->shared.reserved_bytes);
        use.source = details->operand_count > 1 ? (uint32_t)details->operands[1].address : use.shared;
        break;
    case ACTION_barrier_arrive:
    case ACTION_barrier_sync: use.number = (int32_t)request->barrier; /* fall through */
    case ACTION_async_wait:
    case ACTION_bulk_wait:
    case ACTION_wgmma_wait:
    case ACTION_setmaxnreg:
    case ACTION_sleep: use.count = (int32_t)request->count; break;
    default: break;
    }
    g_array_append_val(log->uses, use);
}

void log_passed_test(WarpLog *log, const MbarrierRequest *barrier)
{
    for (uint32_t i = log->uses->len; i--;) {
        Use *use = &g_array_index(log->uses, Use, i);
        if (use->barrier == in_cluster(barrier->rank, barrier->address) && use->count == 0) {
            use->count = 1;
            return;
        }
    }
}
