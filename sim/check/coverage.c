#include "sim/check/coverage.h"

/* Enough tiles for a cluster that takes over others to go round each of its rings. */
enum { SMALL_LAUNCH_BLOCKS = 16, TAKEN_OVER_CLUSTERS = 6 };

static uint64_t cluster_holding(const Coverage *coverage, Dim3 block)
{
    const Dim3 grid = coverage->grid, size = coverage->cluster;
    return ((uint64_t)(block.z / size.z) * (grid.y / size.y) + block.y / size.y) * (grid.x / size.x) +
           block.x / size.x;
}

static bool is_chosen(const Coverage *coverage, uint64_t cluster)
{
    FOR_EACH_ITEM (const uint64_t, chosen, coverage->chosen)
        if (*chosen == cluster)
            return true;
    return false;
}

static void choose(Coverage *coverage, uint64_t cluster)
{
    if (!is_chosen(coverage, cluster))
        g_array_append_val(coverage->chosen, cluster);
}

Coverage coverage_of_all(const Launch *launch, const Program *program)
{
    return (Coverage){ g_strdup(program->kernel->name), launch->grid, program->cluster, NULL };
}

static Coverage coverage_of_none(const Launch *launch, const Program *program)
{
    Coverage coverage = coverage_of_all(launch, program);
    coverage.chosen = g_array_new(false, false, sizeof(uint64_t));
    return coverage;
}

/* Kernels go wrong at their edges. A grid that has no more blocks than the GPU has SMs is most likely
 * persistent: its blocks are long and each meets many tiles, so the first and the last will do. */
Coverage coverage_of_sample(const Launch *launch, const Program *program, const Gpu *gpu)
{
    const uint64_t blocks = dim3_volume(launch->grid), clusters = blocks / dim3_volume(program->cluster);
    if (blocks <= SMALL_LAUNCH_BLOCKS)
        return coverage_of_all(launch, program);
    Coverage coverage = coverage_of_none(launch, program);
    const uint64_t steps = program_has(program, ACTION_cancel_launch) ? TAKEN_OVER_CLUSTERS - 1
                           : blocks <= gpu->chip.sms                  ? 1
                                                                      : 2;
    for (uint64_t step = 0; step <= steps; step++)
        choose(&coverage, (clusters - 1) / steps * step + (clusters - 1) % steps * step / steps);
    choose(&coverage, cluster_holding(&coverage, (Dim3){ launch->grid.x - 1, 0, 0 }));
    return coverage;
}

Coverage coverage_of_blocks(const Launch *launch, const Program *program, const GArray *blocks)
{
    Coverage coverage = coverage_of_none(launch, program);
    FOR_EACH_ITEM (const Dim3, block, blocks)
        if (grid_holds(launch->grid, *block))
            choose(&coverage, cluster_holding(&coverage, *block));
    return coverage;
}

void coverage_clear(Coverage *coverage)
{
    g_free(coverage->kernel);
    g_clear_pointer(&coverage->chosen, g_array_unref);
}

bool coverage_includes(const Coverage *coverage, Dim3 block)
{
    return !coverage->chosen || is_chosen(coverage, cluster_holding(coverage, block));
}

uint64_t coverage_blocks(const Coverage *coverage)
{
    return coverage->chosen ? coverage->chosen->len * dim3_volume(coverage->cluster)
                            : dim3_volume(coverage->grid);
}
