#include "isa/exec/addresses.h"

enum { WIDEST_ALIGNMENT = 16 };

static const char *const space_names[] = {
    [SPACE_GLOBAL] = "every buffer",
    [SPACE_SHARED] = "the block's shared memory",
    [SPACE_CLUSTER] = "the cluster's shared memory",
    [SPACE_LOCAL] = "the thread's local memory",
    [SPACE_CONSTANT] = "constant memory",
    [SPACE_PARAMETER] = "the parameters",
};

Place find_place(Stepper *stepper, Space space, uint64_t address, uint64_t bytes, uint64_t lane)
{
    Machine *machine = stepper->machine;
    Place place = { space == SPACE_GENERIC ? space_at(address) : space, NULL, (uint32_t)address,
                    stepper->block->rank };
    switch (place.space) {
    case SPACE_CLUSTER:
        place.rank = (uint32_t)place.address >> RANK_SHIFT;
        place.space = place.rank == stepper->block->rank ? SPACE_SHARED : SPACE_CLUSTER;
        if (place.rank >= dim3_volume(machine->program->cluster))
            return place;
        /* fall through */
    case SPACE_SHARED:
        place.region = &stepper->block->cluster[place.rank].shared;
        place.address &= low_bits(RANK_SHIFT);
        break;
    case SPACE_LOCAL: {
        const uint32_t thread_bytes = machine->program->kernel->local_bytes;
        place.region = place.address + bytes <= thread_bytes ? &stepper->local : NULL;
        place.address += lane * thread_bytes;
        return place;
    }
    case SPACE_CONSTANT: place.region = &machine->constants; break;
    case SPACE_PARAMETER: place.region = &machine->parameters; break;
    default: return (Place){ SPACE_GLOBAL, machine_global_region(machine, address, bytes), address, 0 };
    }
    place.region = region_holds(place.region, place.address, bytes) ? place.region : NULL;
    return place;
}

/* Where the address lies with respect to the buffer before it, if there is one. */
static char *nearest_buffer(const Machine *machine, uint64_t address)
{
    const Region *region = machine->global->buffers;
    if (!region->size || address < region->start)
        return g_strdup("");
    while (region[1].size && region[1].start <= address)
        region++;
    return g_strdup_printf(" (byte %" PRIu64 " of buffer %s, which has %" PRIu64 ")", address - region->start,
                           region->buffer->name, buffer_bytes(region->buffer));
}

RARE void halt_outside(Stepper *stepper, const Instr *instr, Space space, uint64_t address, uint64_t bytes,
                       uint64_t lane)
{
    g_autofree char *hint = space == SPACE_GLOBAL ? nearest_buffer(stepper->machine, address) : g_strdup("");
    halt(stepper, HALT_OUT_OF_BOUNDS, instr->line,
         "touches %" PRIu64 " bytes at 0x%" PRIx64 "%s from lane %" PRIu64
         ", outside %s; check the index, and the sizes in the launch file",
         bytes, space == SPACE_GLOBAL ? address : (uint32_t)address, hint, lane, space_names[space]);
}

Place locate(Stepper *stepper, const Instr *instr, Space space, uint64_t address, uint64_t bytes,
             uint64_t lane)
{
    const Place place = find_place(stepper, space, address, bytes, lane);
    if (!place.region)
        halt_outside(stepper, instr, place.space, address, bytes, lane);
    return place;
}

Place locate_operand(Stepper *stepper, const Instr *instr, Space space, const Operand *operand,
                     uint64_t bytes, uint64_t lane)
{
    if (!require_known(stepper, instr, operand, 1U << lane))
        return (Place){ 0 };
    return locate(stepper, instr, space, operand_in_lane(stepper, operand, lane), bytes, lane);
}

/* The slow way, for when the lanes that take no part point anywhere. Returns the addresses with those set
 * aside. */
RARE static Value check_each_lane(Stepper *stepper, const Instr *instr, Space space, Value address,
                                  const WarpAccess *access)
{
    uint64_t addresses[WARP_SIZE] = { 0 };
    FOR_EACH_BIT (lane, access->lanes) {
        addresses[lane] = value_in_lane(shapes_of(stepper), address, lane);
        if (!locate(stepper, instr, space, addresses[lane], access->bytes, lane).region)
            break;
        if (addresses[lane] & (MIN(access->bytes, WIDEST_ALIGNMENT) - 1))
            halt(stepper, HALT_OUT_OF_BOUNDS, instr->line,
                 "touches %u bytes at the misaligned address 0x%" PRIx64 "; align it", access->bytes,
                 addresses[lane]);
    }
    return value_of_lanes(shapes_of(stepper), addresses, ~access->lanes,
                          space == SPACE_GENERIC || space == SPACE_GLOBAL ? 64 : 32);
}

/* Local memory interleaves the lanes, so that the same offset in each makes one contiguous access. */
RARE static Value interleaved(Stepper *stepper, Value address, uint32_t bytes)
{
    ShapeTable *shapes = shapes_of(stepper);
    const uint64_t start = window_of(SPACE_LOCAL) + stepper->slot * round_up(stepper->local.size, LINE_BYTES);
    return (Value){
        start + (uint64_t)(uint32_t)address.base * WARP_SIZE,
        shape_sum(shapes, shape_sum(shapes, UNIFORM, LANE_NUMBERS, bytes), address.shape, WARP_SIZE), 0
    };
}

/* From the lowest lane's address to the end of the highest's, or 0 if they may be misaligned or far apart. */
static uint64_t sound_span(const Shape *shape, uint64_t base, uint32_t bytes)
{
    const uint64_t span = (uint64_t)shape->most - (uint64_t)shape->least;
    return span >> 48 || (base | shape->any_bits) & (MIN(bytes, WIDEST_ALIGNMENT) - 1) ? 0 : span + bytes;
}

static void set_addresses(const ShapeTable *shapes, Value address, WarpAccess *access)
{
    access->base = address.base;
    access->offsets = shapes->shapes[address.shape].offsets;
    access->pattern = (uint64_t)shapes->generation << 32 | address.shape;
}

HOT_PATH static Space describe_any_access(Stepper *stepper, const Instr *instr, Space space, Value address,
                                          WarpAccess *access)
{
    const Shape *shape = &shapes_of(stepper)->shapes[address.shape];
    const uint64_t span = sound_span(shape, address.base, access->bytes);
    Place place = find_place(stepper, space, address.base + (uint64_t)shape->least, span, 0);
    if (!place.region || !span) {
        address = check_each_lane(stepper, instr, space, address, access);
        place = find_place(stepper, space, address.base, access->bytes, 0);
    }
    if (place.space == SPACE_LOCAL)
        address = interleaved(stepper, address, access->bytes);
    else if (place.space != SPACE_GLOBAL)
        address.base = (uint32_t)address.base + (place.space == SPACE_CONSTANT ? CONSTANT_BANK_BYTES : 0);
    set_addresses(shapes_of(stepper), address, access);
    return place.space;
}

bool describe_sound_shared_access(const Stepper *stepper, Value address, WarpAccess *access)
{
    const ShapeTable *shapes = shapes_of(stepper);
    const Shape *shape = &shapes->shapes[address.shape];
    const uint64_t span = sound_span(shape, address.base, access->bytes),
                   lowest = address.base + (uint64_t)shape->least;
    address.base = (uint32_t)address.base;
    set_addresses(shapes, address, access);
    return span && (lowest & low_bits(RANK_SHIFT)) + span <= stepper->block->shared.size;
}

static bool describe_sound_global_access(const Stepper *stepper, Value address, WarpAccess *access)
{
    const ShapeTable *shapes = shapes_of(stepper);
    const Shape *shape = &shapes->shapes[address.shape];
    const uint64_t span = sound_span(shape, address.base, access->bytes);
    set_addresses(shapes, address, access);
    return span && machine_global_region(stepper->machine, address.base + (uint64_t)shape->least, span);
}

/* Nearly every access is a sound one that names shared or global memory. */
Space describe_access(Stepper *stepper, const Instr *instr, Space space, Value address, WarpAccess *access)
{
    if (space == SPACE_SHARED
            ? describe_sound_shared_access(stepper, address, access)
            : space == SPACE_GLOBAL && describe_sound_global_access(stepper, address, access))
        return space;
    return describe_any_access(stepper, instr, space, address, access);
}
