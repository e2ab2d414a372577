#include "isa/exec/machine.h"

#include "isa/address_map.h"
#include "isa/exec/warp_state.h"

/* An access just past a buffer's end is harmless up to its alignment; the gap after it catches the others. */
enum { BUFFER_ALIGNMENT = 256, BUFFER_GAP = 2 * MIB, LEAST_SHAPE_LIMIT = 1 << 15 };

GlobalMemory global_memory_for(const LaunchFile *file)
{
    GlobalMemory memory = { file, g_new0(Region, file->buffers->len + 2) }; /* empty ones end the list */
    Region *region = memory.buffers;
    uint64_t start = BUFFERS_BASE;
    FOR_EACH_ITEM (const Buffer, buffer, file->buffers) {
        *region++ = (Region){ start, round_up(buffer_bytes(buffer), BUFFER_ALIGNMENT), .buffer = buffer };
        start += round_up(buffer_bytes(buffer), BUFFER_GAP) + BUFFER_GAP;
    }
    return memory;
}

void global_memory_clear(GlobalMemory *memory)
{
    for (uint32_t i = 0; i < memory->file->buffers->len; i++)
        region_reset(&memory->buffers[i]);
    g_free(memory->buffers);
}

GBytes *global_memory_contents(const GlobalMemory *memory, uint32_t buffer)
{
    Region *region = &memory->buffers[buffer];
    const uint64_t size = buffer_bytes(region->buffer);
    uint8_t *bytes = g_malloc0(size);
    for (uint64_t i = 0; i < size; i++)
        region_read(region, region->start + i, 1, bytes + i);
    return g_bytes_new_take(bytes, size);
}

static uint8_t *parameter_bytes(const Kernel *kernel, const Launch *launch, const GlobalMemory *global)
{
    uint8_t *bytes = g_malloc0(kernel->parameter_bytes + 1);
    FOR_EACH_ITEM (const Argument, argument, launch->arguments) {
        uint8_t *place = bytes +
                         g_array_index(kernel->parameters, KernelParameter, argument->parameter).offset +
                         argument->offset;
        if (argument->kind == ARGUMENT_BYTES) {
            memcpy(place, g_bytes_get_data(argument->bytes, NULL), argument_size(argument));
        } else if (argument->kind == ARGUMENT_BUFFER) {
            memcpy(place, &(uint64_t){ global->buffers[argument->target].start + argument->target_offset },
                   sizeof(uint64_t));
        } else {
            const TensorMap *map = &g_array_index(global->file->tensor_maps, TensorMap, argument->target);
            TensorLayout layout = map->layout;
            layout.address += global->buffers[map->buffer].start;
            memcpy(place, &layout, sizeof layout);
        }
    }
    return bytes;
}

Machine *machine_new(const Program *program, const Launch *launch, GlobalMemory *global, const Gpu *gpu)
{
    const Kernel *kernel = program->kernel;
    Machine *machine = g_new(Machine, 1);
    *machine = (Machine){
        program,
        launch,
        gpu,
        global,
        .module_data = { MODULE_DATA_BASE, kernel->global_data->len, .initial = kernel->global_data->data },
        .constants = { 0, kernel->constant_data->len, .initial = kernel->constant_data->data },
        .parameters = { 0, kernel->parameter_bytes, .initial = parameter_bytes(kernel, launch, global) },
        .shapes = shape_table_new(1),
        .memos = g_new0(Memo, REMEMBERED_RESULTS),
        .steppers = g_ptr_array_new_with_free_func((GDestroyNotify)stepper_clear),
        .shape_limit = LEAST_SHAPE_LIMIT,
        .wants_details = program->details || program->listing,
        .branch_credits = g_new0(double, launch->branches->len + 1),
    };
    return machine;
}

void machine_free(Machine *machine)
{
    if (!machine)
        return;
    region_reset(&machine->module_data);
    region_reset(&machine->constants);
    region_reset(&machine->parameters);
    g_free((void *)machine->parameters.initial);
    shape_table_free(machine->shapes);
    g_free(machine->memos);
    g_ptr_array_unref(machine->steppers);
    g_clear_pointer(&machine->pool, host_pool_free);
    g_free(machine->branch_credits);
    g_free(machine->halt.message);
    g_free(machine);
}

RARE void machine_sweep_shapes(Machine *machine)
{
    ShapeTable *old = machine->shapes, *fresh = shape_table_new(old->generation + 1);
    g_autofree ShapeId *moved_to = g_new0(ShapeId, old->count);
    FOR_EACH_POINTER (Stepper, stepper, machine->steppers) {
        for (Value *value = stepper->values; value < stepper->values + machine->program->slots; value++) {
            if (value->shape != UNIFORM && moved_to[value->shape] == UNIFORM)
                moved_to[value->shape] = shape_intern(fresh, old->shapes[value->shape].offsets);
            value->shape = moved_to[value->shape];
        }
    }
    shape_table_free(old);
    memset(machine->memos, 0, REMEMBERED_RESULTS * sizeof(Memo));
    machine->shapes = fresh;
    machine->shape_limit = MAX(2 * fresh->count, LEAST_SHAPE_LIMIT);
}

Region *machine_global_region(Machine *machine, uint64_t address, uint64_t size)
{
    Region *region = machine->global->buffers;
    while (region[1].size && region[1].start <= address && region->size)
        region++;
    if (region->size && region_holds(region, address, size))
        return region;
    return region_holds(&machine->module_data, address, size) ? &machine->module_data : NULL;
}

static Dim3 unflatten(uint64_t index, Dim3 size)
{
    return (Dim3){ (uint32_t)(index % size.x), (uint32_t)(index / size.x % size.y),
                   (uint32_t)(index / size.x / size.y) };
}

Dim3 first_block_of(Dim3 grid, Dim3 size, uint64_t cluster)
{
    const Dim3 place = unflatten(cluster, (Dim3){ grid.x / size.x, grid.y / size.y, grid.z / size.z });
    return (Dim3){ place.x * size.x, place.y * size.y, place.z * size.z };
}

Dim3 machine_first_block(const Machine *machine, uint64_t cluster)
{
    return first_block_of(machine->launch->grid, machine->program->cluster, cluster);
}

void machine_place_cluster(const Machine *machine, uint64_t index, BlockState *blocks)
{
    const Dim3 size = machine->program->cluster, first = machine_first_block(machine, index);
    /* A checker does not let a kernel stray into the padding. */
    const uint64_t shared_bytes = round_up(
        machine->program->shared_bytes, machine->program->details ? 1 : machine->gpu->shared.allocation_unit);
    for (uint32_t rank = 0; rank < dim3_volume(size); rank++) {
        const Dim3 within = unflatten(rank, size);
        blocks[rank] =
            (BlockState){ { first.x + within.x, first.y + within.y, first.z + within.z },
                          rank,
                          .shared = { 0, shared_bytes, .zeroed = machine->gpu->shared.reserved_bytes },
                          .cluster = blocks,
                          .cluster_number = index };
    }
}
