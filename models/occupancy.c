#include "models/occupancy.h"

#include "models/register_file.h"

Occupancy occupancy_of(const Gpu *gpu, BlockNeeds needs)
{
    const uint32_t schedulers = gpu->sm.schedulers;
    const uint32_t warp_registers = registers_allocated(gpu, needs.registers_per_thread) * WARP_SIZE;
    const uint32_t shared = (uint32_t)round_up(needs.shared_bytes, gpu->shared.allocation_unit);
    const Occupancy limits[] = {
        { gpu->sm.warps / needs.warps, "warp slots" },
        { gpu->sm.blocks, "block slots" },
        { shared ? gpu->shared.bytes_per_sm / shared : UINT32_MAX, "shared memory" },
        { gpu->registers.per_sm / schedulers / warp_registers * schedulers / needs.warps, "registers" },
        { needs.barriers ? gpu->sm.barriers / needs.barriers : UINT32_MAX, "named barriers" },
    };
    Occupancy least = limits[0];
    for (size_t i = 1; i < G_N_ELEMENTS(limits); i++)
        least = limits[i].blocks < least.blocks ? limits[i] : least;
    return least;
}
