/* Loads, stores and atomics. Memory changes as they issue; when others would see it is the models' business.
 */
#include "isa/exec/addresses.h"
#include "isa/exec/compute.h"

enum { WIDEST_ACCESS = 32, MATRIX_ROWS = 8, MATRIX_ROW_BYTES = 16 };

static void request_access(Stepper *stepper, const Instr *instr, Space space, Value address, uint32_t bytes,
                           Request *request)
{
    request->access = (WarpAccess){ .lanes = request->lanes, .bytes = bytes };
    request->space = describe_access(stepper, instr, space, address, &request->access);
    request->bypasses_l1 = instr->quick.bypasses_l1;
    request->is_matrix = false;
    request->prefetch_bytes = instr->quick.prefetch_bytes;
}

static uint32_t element_bytes(const Instr *instr)
{
    return MIN(type_bytes(type_of(instr)), sizeof(uint64_t));
}

RARE static void load_values(Stepper *stepper, const Instr *instr, Value address, uint32_t lanes)
{
    const uint32_t width = element_bytes(instr);
    const bool is_uniform = address.shape == UNIFORM && instr->form.space != SPACE_LOCAL &&
                            (instr->form.space != SPACE_GENERIC || space_at(address.base) != SPACE_LOCAL);
    for (uint32_t element = 0; element < instr->dst_count; element++) {
        uint64_t values[WARP_SIZE] = { 0 };
        uint32_t unknown = 0;
        FOR_EACH_BIT (lane, !instr->dst[element].reg ? 0 : is_uniform ? 1 : lanes) {
            const Place place =
                locate(stepper, instr, instr->form.space,
                       value_in_lane(shapes_of(stepper), address, lane) + element * width, width, lane);
            unknown |=
                (uint32_t) !(place.region && region_read(place.region, place.address, width, &values[lane]))
                << lane;
            values[lane] = widened(type_of(instr), values[lane]);
        }
        if (is_uniform)
            write_result(stepper, &instr->dst[element], unknown ? unknown_value() : uniform(values[0]),
                         lanes);
        else
            write_lanes(stepper, &instr->dst[element], values, unknown, lanes);
    }
}

HOT_PATH void execute_load(Stepper *stepper, const Instr *instr, Request *request)
{
    if (!require_known(stepper, instr, instr->src, request->lanes))
        return;
    const Value address = read_operand(stepper, instr->src);
    if (instr->is_needed)
        load_values(stepper, instr, address, request->lanes);
    request_access(stepper, instr, instr->form.space, address, instr->quick.access_bytes, request);
}

static bool is_tracked(const Stepper *stepper, const Instr *instr, Space space)
{
    return instr->is_needed &&
           stepper->machine->program->read_spaces >> (space == SPACE_CLUSTER ? SPACE_SHARED : space) & 1;
}

/* False, with nothing done, unless the lanes all lie in one region. */
static bool forget_at_once(Stepper *stepper, const Instr *instr, Value address, uint32_t lanes,
                           uint32_t bytes)
{
    const Shape *shape = &shapes_of(stepper)->shapes[address.shape];
    const uint64_t span = (uint64_t)shape->most - (uint64_t)shape->least + bytes;
    const Place lowest =
        find_place(stepper, instr->form.space, address.base + (uint64_t)shape->least, span, 0);
    if (!lowest.region || lowest.space == SPACE_LOCAL || span < bytes)
        return false;
    region_forget_lanes(lowest.region, lowest.address, span,
                        &(WarpAccess){ lowest.address - (uint64_t)shape->least, shape->offsets,
                                       .lanes = lanes, .bytes = bytes });
    return true;
}

/* For a store of values that are not known. */
RARE static void forget_lanes(Stepper *stepper, const Instr *instr, Value address, uint32_t lanes,
                              uint32_t bytes)
{
    if (forget_at_once(stepper, instr, address, lanes, bytes))
        return;
    FOR_EACH_BIT (lane, lanes) {
        const Place place = locate(stepper, instr, instr->form.space,
                                   value_in_lane(shapes_of(stepper), address, lane), bytes, lane);
        if (place.region)
            region_forget(place.region, place.address, bytes);
    }
}

RARE static void store_values(Stepper *stepper, const Instr *instr, uint32_t lanes)
{
    const uint32_t width = element_bytes(instr), count = stored_count(instr);
    uint32_t known_somewhere = 0;
    for (uint32_t element = 0; element < count; element++)
        known_somewhere |= ~read_operand(stepper, &instr->src[1 + element]).unknown;
    if (!known_somewhere) {
        forget_lanes(stepper, instr, read_operand(stepper, instr->src), lanes, instr->quick.access_bytes);
        return;
    }
    FOR_EACH_BIT (lane, lanes) {
        const Place place =
            locate_operand(stepper, instr, instr->form.space, instr->src, instr->quick.access_bytes, lane);
        if (!place.region)
            return;
        region_forget(place.region, place.address, instr->quick.access_bytes);
        for (uint32_t element = 0; element < count && known_somewhere >> lane & 1; element++) {
            const Value value = read_operand(stepper, &instr->src[1 + element]);
            if (!(value.unknown >> lane & 1))
                region_write(place.region, place.address + element * width, width,
                             &(uint64_t){ value_in_lane(shapes_of(stepper), value, lane) });
        }
    }
}

/* st.async and red.async tell an mbarrier, the last source, how many bytes they brought. */
static void signal_arrival_of_bytes(Stepper *stepper, const Instr *instr, Request *request)
{
    if (opcode_of(instr) == OP_st_async || opcode_of(instr) == OP_red_async)
        FOR_EACH_BIT (lane, request->lanes)
            request_mbarrier(stepper, instr, &instr->src[instr->src_count - 1], lane,
                             (MbarrierRequest){ .change.bytes = -(int32_t)instr->quick.access_bytes },
                             request);
}

HOT_PATH void execute_store(Stepper *stepper, const Instr *instr, Request *request)
{
    if (!require_known(stepper, instr, instr->src, request->lanes))
        return;
    request_access(stepper, instr, instr->form.space, read_operand(stepper, instr->src),
                   instr->quick.access_bytes, request);
    if (is_tracked(stepper, instr, request->space))
        store_values(stepper, instr, request->lanes);
    signal_arrival_of_bytes(stepper, instr, request);
}

/* Returns whether the old value is known. */
static bool update_element(Stepper *stepper, const Instr *instr, uint32_t element, uint64_t lane,
                           uint64_t *old)
{
    const uint32_t width = element_bytes(instr);
    const Operand *operand = &instr->src[1 + element],
                  *swap = has(instr, MOD_cas) ? operand + stored_count(instr) / 2 : operand;
    const Place place = locate(stepper, instr, instr->form.space,
                               operand_in_lane(stepper, instr->src, lane) + element * width, width, lane);
    if (!place.region)
        return false;
    const bool old_is_known = region_read(place.region, place.address, width, old);
    const uint32_t unknown = read_operand(stepper, operand).unknown | read_operand(stepper, swap).unknown;
    if (unknown >> lane & 1 || (!old_is_known && !has(instr, MOD_exch)) || type_of(instr) == TYPE_b128) {
        region_forget(place.region, place.address, width);
        return old_is_known;
    }
    const uint64_t value =
        reduce(instr, *old, operand_in_lane(stepper, operand, lane), operand_in_lane(stepper, swap, lane));
    region_write(place.region, place.address, width, &value);
    stepper->machine->changes += (value & low_bits(8 * width)) != *old;
    return old_is_known;
}

void execute_atomic(Stepper *stepper, const Instr *instr, Request *request)
{
    if (!require_known(stepper, instr, instr->src, request->lanes))
        return;
    const Value address = read_operand(stepper, instr->src);
    for (uint32_t element = 0; instr->is_needed && element < instr->quick.access_bytes / element_bytes(instr);
         element++) {
        uint64_t old[WARP_SIZE] = { 0 };
        uint32_t unknown = 0;
        FOR_EACH_BIT (lane, request->lanes)
            unknown |= (uint32_t)!update_element(stepper, instr, element, lane, &old[lane]) << lane;
        if (element < instr->dst_count)
            write_lanes(stepper, &instr->dst[element], old, unknown, request->lanes);
    }
    request_access(stepper, instr, instr->form.space, address, instr->quick.access_bytes, request);
    signal_arrival_of_bytes(stepper, instr, request);
}

static void move_unknown_matrix(Stepper *stepper, const Instr *instr, Value address, uint32_t lanes,
                                uint32_t bytes, Request *request)
{
    if (instr->is_needed)
        execute_opaque(stepper, instr, request);
    request->lanes = lanes;
    request_access(stepper, instr, instr->form.space, address, bytes, request);
    request->is_matrix = true;
    if (instr->action == ACTION_store && is_tracked(stepper, instr, request->space))
        forget_lanes(stepper, instr, address, lanes, bytes);
}

/* ldmatrix and stmatrix: eight lanes give the rows of each matrix. */
static uint32_t matrix_lanes(const Instr *instr)
{
    return (uint32_t)low_bits(MATRIX_ROWS * instr->form.vector);
}

HOT_PATH void execute_matrix_rows(Stepper *stepper, const Instr *instr, Request *request)
{
    const uint32_t lanes = matrix_lanes(instr);
    if (require_known(stepper, instr, instr->src, lanes))
        move_unknown_matrix(stepper, instr, read_operand(stepper, instr->src), lanes, MATRIX_ROW_BYTES,
                            request);
}

static uint32_t shared_load_bytes(const Instr *instr)
{
    return opcode_of(instr) == OP_ldmatrix ? MATRIX_ROW_BYTES : instr->quick.access_bytes;
}

uint64_t stepper_try_shared_load(Stepper *stepper, const Operation *operation)
{
    const Instr *instr = catch_up(stepper, operation);
    const Value address = read_operand(stepper, instr->src);
    WarpAccess access = { .bytes = shared_load_bytes(instr) };
    if (~stepper->active | address.unknown | stepper->machine->halt.kind ||
        !describe_sound_shared_access(stepper, address, &access))
        return 0;
    stepper->pc = instr + 1;
    return access.pattern * LINE_BYTES + access.base % LINE_BYTES;
}

bool stepper_describe_shared_load(const Stepper *stepper, const Operation *operation, WarpAccess *access)
{
    const Instr *instr = operation->instr;
    const bool is_matrix = opcode_of(instr) == OP_ldmatrix;
    *access = (WarpAccess){ .lanes = is_matrix ? matrix_lanes(instr) : ALL_LANES,
                            .bytes = shared_load_bytes(instr) };
    describe_sound_shared_access(stepper, read_operand(stepper, instr->src), access);
    return is_matrix;
}

/* wmma.load and wmma.store. Which lane takes what is not specified: consecutive lanes are given consecutive
 * rows. */
void execute_fragment(Stepper *stepper, const Instr *instr, Request *request)
{
    const Form *form = &instr->form;
    const Operand *stride = &instr->src[instr->src_count - 1];
    if (!require_known(stepper, instr, instr->src, 1) || !require_known(stepper, instr, stride, 1))
        return;
    const uint32_t height = has(instr, MOD_b) ? form->k : form->m,
                   width = has(instr, MOD_a) ? form->k : form->n;
    const uint32_t rows = has(instr, MOD_col) ? width : height, bits = type_bits(type_of(instr));
    const uint32_t bytes = CLAMP(height * width * bits / 8 / WARP_SIZE, 4, WIDEST_ACCESS);
    const uint64_t row_bytes = (uint32_t)operand_in_lane(stepper, stride, 0) * (uint64_t)bits / 8;
    int64_t offsets[WARP_SIZE];
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        offsets[lane] = (int64_t)(lane % rows * row_bytes + lane / rows * bytes);
    const Value address = { operand_in_lane(stepper, instr->src, 0),
                            shape_intern(shapes_of(stepper), offsets), 0 };
    move_unknown_matrix(stepper, instr, address, ALL_LANES, bytes, request);
}

/* A prefetch never faults, and one of an unknown address does nothing. */
void execute_prefetch(Stepper *stepper, const Instr *instr, Request *request)
{
    const Value address = read_operand(stepper, instr->src);
    const ShapeTable *shapes = shapes_of(stepper);
    request->lanes &= ~address.unknown;
    request->access = (WarpAccess){ address.base, shapes->shapes[address.shape].offsets,
                                    (uint64_t)shapes->generation << 32 | address.shape, request->lanes, 1 };
}

/* The lanes that read anything: the optional fourth source is a size, or a predicate that says to read
 * nothing. */
static uint32_t lanes_reading(Stepper *stepper, const Instr *instr, uint32_t lanes)
{
    const Operand *size = &instr->src[3];
    if (instr->src_count < 4U + has(instr, MOD_cache_hint) || !require_known(stepper, instr, size, lanes))
        return lanes;
    const Value value = read_operand(stepper, size);
    if (size->width == 1)
        return lanes & ~value_mask(shapes_of(stepper), value);
    if (value.shape == UNIFORM)
        return (uint32_t)value.base ? lanes : 0;
    uint32_t reading = 0;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        reading |= (uint32_t)((uint32_t)value_in_lane(shapes_of(stepper), value, lane) != 0) << lane;
    return lanes & reading;
}

RARE static void copy_lanes(Stepper *stepper, const Instr *instr, uint32_t lanes, uint32_t reading,
                            uint32_t bytes)
{
    const bool has_size = instr->src_count >= 4U + has(instr, MOD_cache_hint) && instr->src[3].width != 1;
    FOR_EACH_BIT (lane, lanes) {
        const uint32_t stated = has_size ? (uint32_t)operand_in_lane(stepper, &instr->src[3], lane) : bytes;
        const uint32_t read = reading >> lane & 1 ? MIN(stated, bytes) : 0;
        const Place to = locate_operand(stepper, instr, SPACE_SHARED, &instr->src[0], bytes, lane);
        const Place from =
            read ? locate_operand(stepper, instr, SPACE_GLOBAL, &instr->src[1], read, lane) : to;
        if (!to.region || !from.region)
            return;
        region_copy(to.region, to.address, from.region, from.address, read);
        region_write(to.region, to.address + read, bytes - read, (uint8_t[WIDEST_ACCESS]){ 0 });
    }
}

HOT_PATH void execute_cp_async(Stepper *stepper, const Instr *instr, Request *request)
{
    const uint32_t lanes = request->lanes, reading = lanes_reading(stepper, instr, lanes),
                   bytes = (uint32_t)instr->src[2].bits;
    if (!require_known(stepper, instr, &instr->src[0], lanes) ||
        !require_known(stepper, instr, &instr->src[1], reading))
        return;
    if (instr->is_needed)
        copy_lanes(stepper, instr, lanes, reading, bytes);
    request->shared_side = (WarpAccess){ .lanes = lanes, .bytes = bytes };
    describe_access(stepper, instr, SPACE_SHARED, read_operand(stepper, &instr->src[0]),
                    &request->shared_side);
    request->lanes = reading;
    request_access(stepper, instr, SPACE_GLOBAL, read_operand(stepper, &instr->src[1]), bytes, request);
    request->lanes = lanes;
    request->shared_side.offsets = shapes_of(stepper)->shapes[(ShapeId)request->shared_side.pattern].offsets;
}
