/* Copies for the TMA engine, and the tensor maps that describe them. */
#include "isa/exec/addresses.h"
#include "isa/exec/compute.h"

enum { SWIZZLE_CHUNK_BYTES = 16, MAX_BOX_EXTENT = 256 };

static bool sources_known(Stepper *stepper, const Instr *instr, uint32_t lanes)
{
    for (uint32_t i = 0; i + has(instr, MOD_cache_hint) < instr->src_count; i++)
        if (!require_known(stepper, instr, &instr->src[i], lanes))
            return false;
    return true;
}

static BulkKind kind_of(const Instr *instr)
{
    const Opcode opcode = opcode_of(instr);
    if (opcode == OP_bulk_prefetch || opcode == OP_tensor_prefetch)
        return BULK_PREFETCH;
    if (instr->form.space != SPACE_GLOBAL)
        return instr->form.source_space == SPACE_GLOBAL ? BULK_LOAD : BULK_SHARED_TO_SHARED;
    return opcode == OP_bulk_reduce || opcode == OP_tensor_reduce ? BULK_REDUCE : BULK_STORE;
}

/* CUTLASS has a whole warp issue the same store, and ptxas makes one copy of it. */
static uint32_t lanes_copying(Stepper *stepper, const Instr *instr, uint32_t lanes)
{
    const bool is_idempotent = kind_of(instr) == BULK_STORE || kind_of(instr) == BULK_PREFETCH;
    if (!sources_known(stepper, instr, lanes))
        return 0;
    for (uint32_t i = 0; is_idempotent && i + has(instr, MOD_cache_hint) < instr->src_count; i++)
        FOR_EACH_BIT (lane, lanes)
            if ((uint32_t)operand_in_lane(stepper, &instr->src[i], lane) !=
                (uint32_t)operand_in_lane(stepper, &instr->src[i], lowest_bit(lanes)))
                return lanes;
    return is_idempotent ? 1U << lowest_bit(lanes) : lanes;
}

/* `barrier` is the mbarrier's operand, which the multicast mask follows. */
static void address_receivers(Stepper *stepper, const Instr *instr, const Operand *barrier, Place to,
                              uint64_t lane, BulkCopy *copy)
{
    const uint32_t blocks = (uint32_t)dim3_volume(stepper->machine->program->cluster);
    const Place signalled =
        locate_operand(stepper, instr, has(instr, MOD_pair) ? SPACE_CLUSTER : instr->form.space, barrier,
                       sizeof(uint64_t), lane);
    copy->barrier = (uint32_t)signalled.address;
    if (has(instr, MOD_pair))
        copy->signal = signalled.rank % 2 ? SIGNAL_ODD_OF_PAIR : SIGNAL_EVEN_OF_PAIR;
    copy->shared_target = (uint32_t)to.address;
    copy->receivers =
        has(instr, MOD_multicast) ? (uint16_t)operand_in_lane(stepper, barrier + 1, lane) : 1U << to.rank;
    if (copy->receivers >> blocks)
        halt(stepper, HALT_OUT_OF_BOUNDS, instr->line,
             "multicasts with the mask 0x%x in a cluster of %u; correct the mask or the cluster's size",
             copy->receivers, blocks);
}

static void copy_to_receivers(Stepper *stepper, const BulkCopy *copy, uint64_t address, Place from,
                              uint64_t size)
{
    FOR_EACH_BIT (rank, stepper->machine->halt.kind ? 0 : copy->receivers)
        region_copy(&stepper->block->cluster[rank].shared, address, from.region, from.address, size);
}

static void reduce_into(const Instr *instr, Place to, Place from, uint32_t size)
{
    const uint32_t width = CLAMP(type_bytes(type_of(instr)), 1, sizeof(uint64_t));
    uint32_t done = 0;
    for (; region_may_know(from.region, from.address, size) && done + width <= size; done += width) {
        uint64_t old = 0, operand = 0;
        if (region_read(to.region, to.address + done, width, &old) &&
            region_read(from.region, from.address + done, width, &operand))
            region_write(to.region, to.address + done, width, &(uint64_t){ reduce(instr, old, operand, 0) });
        else
            region_forget(to.region, to.address + done, width);
    }
    region_forget(to.region, to.address + done, size - done);
}

void execute_bulk(Stepper *stepper, const Instr *instr, Request *request)
{
    request->copy_count = 0;
    FOR_EACH_BIT (lane, lanes_copying(stepper, instr, request->lanes)) {
        const BulkKind kind = kind_of(instr);
        const uint32_t size =
            (uint32_t)operand_in_lane(stepper, &instr->src[kind == BULK_PREFETCH ? 1 : 2], lane);
        const Place to = locate_operand(stepper, instr, instr->form.space, instr->src, size, lane);
        const Place from = kind == BULK_PREFETCH ? to
                                                 : locate_operand(stepper, instr, instr->form.source_space,
                                                                  &instr->src[1], size, lane);
        if (!to.region || !from.region)
            return;
        BulkCopy *copy = &request->copies[request->copy_count++];
        *copy = (BulkCopy){ kind,
                            { kind == BULK_LOAD ? from.address : to.address, size, { 1, 1, 1, 1 }, { 0 } },
                            .bytes = size,
                            .shared_source = from.space == SPACE_SHARED ? (uint32_t)from.address : 0 };
        if (kind == BULK_LOAD || kind == BULK_SHARED_TO_SHARED)
            address_receivers(stepper, instr, &instr->src[3], to, lane, copy);
        if (!instr->is_needed || kind == BULK_PREFETCH)
            continue;
        if (opcode_of(instr) == OP_bulk_reduce)
            reduce_into(instr, to, from, size);
        else if (kind == BULK_STORE)
            region_copy(to.region, to.address, from.region, from.address, size);
        else
            copy_to_receivers(stepper, copy, to.address, from, size);
    }
}

/* A tensor's box, and where the part of it that lies within the tensor sits in shared memory. */
typedef struct {
    Box global, shared;
    uint64_t bytes;
} Tile;

static Tile clip_tile(const TensorLayout *layout, const int32_t *corner)
{
    Tile tile = { { layout->address, 0, { 1, 1, 1, 1 }, { 0 } },
                  { 0, 0, { 1, 1, 1, 1 }, { 0 } },
                  layout->element_bytes };
    for (uint32_t axis = 0; axis < layout->rank; axis++) {
        const int64_t step = axis ? MAX(layout->element_strides[axis], 1) : 1, start = corner[axis];
        const int64_t extent = (layout->box[axis] + step - 1) / step;
        const int64_t first = start < 0 ? (step - 1 - start) / step : 0;
        const int64_t end = MIN(extent, (layout->dims[axis] - start + step - 1) / step);
        const uint32_t count = (uint32_t)MAX(end - first, 0);
        const uint64_t stride = axis ? layout->strides[axis - 1] : layout->element_bytes;
        tile.global.address += (uint64_t)(start + first * step) * stride;
        tile.shared.address += (uint64_t)first * tile.bytes;
        if (axis == 0) {
            tile.global.row_bytes = tile.shared.row_bytes = count * layout->element_bytes;
        } else {
            tile.global.counts[axis - 1] = tile.shared.counts[axis - 1] = count;
            tile.global.strides[axis - 1] = stride * (uint64_t)step;
            tile.shared.strides[axis - 1] = tile.bytes;
        }
        tile.bytes *= (uint64_t)extent;
    }
    return tile;
}

static uint64_t swizzled(uint64_t address, uint32_t span)
{
    return span ? address ^ (address / LINE_BYTES * SWIZZLE_CHUNK_BYTES & (span - 1)) : address;
}

static void move_tile(const TensorLayout *layout, const Tile *tile, BulkKind kind, Region *global,
                      Region *shared, uint64_t start)
{
    const bool carries_values = kind == BULK_LOAD
                                    ? region_may_know(global, global->start, global->pages ? global->size : 1)
                                    : kind == BULK_STORE && region_may_know(shared, start, tile->bytes);
    if (kind == BULK_LOAD) {
        region_forget(shared, start, tile->bytes);
        for (uint64_t done = 0; carries_values && !layout->fills_nan && done < tile->bytes; done++)
            region_write(shared, start + done, 1, &(uint8_t){ 0 });
    }
    for (uint32_t row = 0; (carries_values || kind != BULK_LOAD) && row < box_rows(&tile->global); row++) {
        const uint64_t there = box_row_address(&tile->global, row),
                       here = start + box_row_address(&tile->shared, row);
        if (!carries_values)
            region_forget(global, there, tile->global.row_bytes);
        for (uint64_t done = 0, size = 0; carries_values && done < tile->global.row_bytes; done += size) {
            const uint64_t address = swizzled(here + done, layout->swizzle_bytes);
            size = MIN(tile->global.row_bytes - done, SWIZZLE_CHUNK_BYTES - address % SWIZZLE_CHUNK_BYTES);
            if (kind == BULK_LOAD)
                region_copy(shared, address, global, there + done, size);
            else
                region_copy(global, there + done, shared, address, size);
        }
    }
}

typedef struct {
    TensorLayout layout;
    Tile tile;
    Region global;
    uint64_t start;
} TileLoad;

static void load_tile(Region *shared, void *what)
{
    TileLoad *load = what;
    move_tile(&load->layout, &load->tile, BULK_LOAD, &load->global, shared, load->start);
}

/* It can wait if nothing has changed the tensor, and if the swizzle keeps the tile within its own bytes. */
static void load_tile_when_read(TileLoad *load, Region *shared)
{
    const uint64_t bytes = load->tile.bytes;
    if (!load->global.pages && region_may_know(&load->global, load->global.start, 1) &&
        (load->start | bytes) % LINE_BYTES == 0)
        region_promise(shared, load->start, bytes, load_tile, load, sizeof *load);
    else
        load_tile(shared, load);
}

static bool is_valid(const TensorLayout *layout, uint32_t rank)
{
    bool valid = layout->rank == rank && layout->element_bytes && layout->element_bytes <= 8 &&
                 layout->swizzle_bytes % 32 == 0 && layout->swizzle_bytes <= LINE_BYTES;
    for (uint32_t axis = 0; axis < rank; axis++)
        valid &= layout->box[axis] >= 1 && layout->box[axis] <= MAX_BOX_EXTENT;
    return valid;
}

static bool read_layout(Stepper *stepper, const Instr *instr, const Operand *map, uint64_t lane,
                        TensorLayout *layout)
{
    const Place place = locate_operand(stepper, instr, SPACE_GENERIC, map, sizeof *layout, lane);
    if (place.region && region_read(place.region, place.address, sizeof *layout, layout) &&
        is_valid(layout, instr->form.rank))
        return true;
    halt(stepper, HALT_CANNOT_TELL, instr->line,
         "this copy's tensor map is not one of %u dimensions; pass it as 'tensormap NAME' under [params], "
         "with as many dims",
         instr->form.rank);
    return false;
}

static void copy_tensor(Stepper *stepper, const Instr *instr, uint64_t lane, BulkCopy *copy, NamedTile *named)
{
    const BulkKind kind = kind_of(instr);
    const Operand *map = &instr->src[kind == BULK_LOAD], *after = map + 1 + instr->form.rank;
    TensorLayout layout;
    if (!read_layout(stepper, instr, map, lane, &layout))
        return;
    named->layout = layout;
    for (uint32_t axis = 0; axis < layout.rank; axis++)
        named->corner[axis] = (int32_t)operand_in_lane(stepper, map + 1 + axis, lane);
    const Tile tile = clip_tile(&layout, named->corner);
    const uint64_t span = tile.bytes <= UINT32_MAX ? box_span(&tile.global) : 0;
    const Place global =
        locate(stepper, instr, SPACE_GLOBAL, span ? tile.global.address : layout.address, span, lane);
    *copy =
        (BulkCopy){ kind, tile.global, (uint32_t)tile.bytes, .promotion_bytes = layout.l2_promotion_bytes };
    copy->rows_clipped = copy->bytes / (layout.box[0] * layout.element_bytes) - box_rows(&tile.global);
    if (kind == BULK_PREFETCH)
        return;
    const Place shared = locate_operand(stepper, instr, kind == BULK_LOAD ? instr->form.space : SPACE_SHARED,
                                        kind == BULK_LOAD ? instr->src : after,
                                        round_up(tile.bytes, layout.swizzle_bytes ? LINE_BYTES : 1), lane);
    if (kind == BULK_LOAD)
        address_receivers(stepper, instr, after, shared, lane, copy);
    else
        copy->shared_source = (uint32_t)shared.address;
    if (!instr->is_needed || stepper->machine->halt.kind)
        return;
    BlockState *blocks = stepper->block->cluster;
    if (kind != BULK_LOAD)
        move_tile(&layout, &tile, kind, global.region, &blocks[shared.rank].shared, shared.address);
    else
        FOR_EACH_BIT (rank, copy->receivers)
            load_tile_when_read(&(TileLoad){ layout, tile, *global.region, shared.address },
                                &blocks[rank].shared);
}

void execute_tensor_copy(Stepper *stepper, const Instr *instr, Request *request)
{
    request->copy_count = 0;
    FOR_EACH_BIT (lane, lanes_copying(stepper, instr, request->lanes)) {
        const uint32_t index = request->copy_count++;
        copy_tensor(stepper, instr, lane, &request->copies[index], &request->tiles[index]);
    }
}

static void replace_field(TensorLayout *layout, const Instr *instr, uint64_t axis, uint64_t value)
{
    /* By the specification's numbering of element types, from .u8 to .tf32.ftz. */
    static const uint8_t element_bytes[] = { 1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4 };
    const uint32_t code = (uint32_t)value;
    if (has(instr, MOD_global_address))
        layout->address = value;
    else if (has(instr, MOD_rank))
        layout->rank = (uint8_t)(code + 1);
    else if (has(instr, MOD_box_dim))
        layout->box[axis] = (uint16_t)code;
    else if (has(instr, MOD_global_dim))
        layout->dims[axis] = code;
    else if (has(instr, MOD_global_stride) && axis + 1 < MAX_TENSOR_RANK)
        layout->strides[axis] = value;
    else if (has(instr, MOD_element_stride))
        layout->element_strides[axis] = (uint8_t)code;
    else if (has(instr, MOD_elemtype))
        layout->element_bytes = code < G_N_ELEMENTS(element_bytes) ? element_bytes[code] : 0;
    else if (has(instr, MOD_interleave_layout))
        layout->interleave_bytes = (uint8_t)(16 * code);
    else if (has(instr, MOD_swizzle_mode))
        layout->swizzle_bytes = (uint8_t)(code ? 16U << (code & 3) : 0);
    else if (has(instr, MOD_fill_mode))
        layout->fills_nan = code != 0;
}

/* Both are timed as an atomic on one word by the first lane: ptxas reads, changes and writes it. */
static void request_store(Stepper *stepper, const Instr *instr, uint64_t lane, Request *request)
{
    request->access = (WarpAccess){ .lanes = 1, .bytes = sizeof(uint32_t) };
    request->space = describe_access(stepper, instr, instr->form.space,
                                     uniform(operand_in_lane(stepper, instr->src, lane)), &request->access);
    request->is_matrix = false;
}

void execute_map_replace(Stepper *stepper, const Instr *instr, Request *request)
{
    FOR_EACH_BIT (lane, sources_known(stepper, instr, request->lanes) ? request->lanes : 0) {
        const Place place =
            locate_operand(stepper, instr, instr->form.space, instr->src, sizeof(TensorLayout), lane);
        TensorLayout layout;
        if (!place.region)
            return;
        if (!region_read(place.region, place.address, sizeof layout, &layout))
            memset(&layout, 0, sizeof layout);
        replace_field(&layout, instr, instr->src_count > 2 ? instr->src[1].bits % MAX_TENSOR_RANK : 0,
                      operand_in_lane(stepper, &instr->src[instr->src_count - 1], lane));
        region_write(place.region, place.address, sizeof layout, &layout);
        request_store(stepper, instr, lane, request);
    }
}

void execute_map_copy(Stepper *stepper, const Instr *instr, Request *request)
{
    const uint32_t lane = lowest_bit(request->lanes);
    const Place to = locate_operand(stepper, instr, SPACE_GLOBAL, &instr->src[0], TENSOR_MAP_BYTES, lane);
    const Place from = locate_operand(stepper, instr, SPACE_SHARED, &instr->src[1], TENSOR_MAP_BYTES, lane);
    if (!to.region || !from.region)
        return;
    region_copy(to.region, to.address, from.region, from.address, TENSOR_MAP_BYTES);
    request_store(stepper, instr, lane, request);
}
