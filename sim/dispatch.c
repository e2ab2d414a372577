#include "sim/dispatch.h"

static uint32_t gpc_size(const Gpu *gpu, uint32_t gpc)
{
    return gpc_first_sm(gpu, gpc + 1) - gpc_first_sm(gpu, gpc);
}

/* As measured on an H100: every GPC gets its share, on one SM of each pair before the other, and then
 * consecutive blocks go to one GPC. That is what lets their reads merge. */
static void list_for_blocks(const Gpu *gpu, uint64_t blocks, Vacancy place, GArray *vacancies)
{
    g_autofree uint32_t *shares = g_new0(uint32_t, gpu->chip.gpcs);
    for (uint64_t left = MIN(blocks, gpu->chip.sms), gpc = 0; left; gpc = (gpc + 1) % gpu->chip.gpcs) {
        const bool has_room = shares[gpc] < gpc_size(gpu, (uint32_t)gpc);
        shares[gpc] += has_room;
        left -= has_room;
    }
    for (uint32_t gpc = 0; gpc < gpu->chip.gpcs; gpc++) {
        for (uint32_t i = 0; i < shares[gpc]; i++) {
            place.sm = gpc_first_sm(gpu, gpc) + i * gpc_size(gpu, gpc) / shares[gpc];
            g_array_append_val(vacancies, place);
        }
    }
}

static uint32_t sms_for_clusters(const Gpu *gpu, uint32_t gpc, uint32_t size)
{
    const uint32_t sms = gpc_size(gpu, gpc);
    return size > TPC_SMS && gpc && gpc + 1 == gpu->chip.gpcs ? sms - MIN(sms, gpu->cluster.lone_sms) : sms;
}

/* Clusters go round the GPCs instead. */
static void list_for_clusters(const Gpu *gpu, uint32_t size, Vacancy place, GArray *vacancies)
{
    for (uint32_t first = 0; first < gpc_size(gpu, 0); first += size) {
        for (uint32_t gpc = 0; gpc < gpu->chip.gpcs; gpc++) {
            for (uint32_t i = first; i < MIN(first + size, sms_for_clusters(gpu, gpc, size)); i++) {
                place.sm = gpc_first_sm(gpu, gpc) + i;
                g_array_append_val(vacancies, place);
            }
        }
    }
}

Dispatcher dispatcher_start(Chip *chip, Sm *sms, const GArray *chosen, Cycle at)
{
    const Gpu *gpu = chip->gpu;
    const uint64_t size = dim3_volume(chip->program->cluster),
                   blocks = chosen ? chosen->len * size : dim3_volume(chip->machine->launch->grid);
    Dispatcher dispatcher = { chip, sms, 0, g_new(GArray *, gpu->chip.gpcs) };
    chip->unstarted = (ClusterQueue){ 0, blocks / size, chosen };
    for (uint32_t gpc = 0; gpc < gpu->chip.gpcs; gpc++)
        dispatcher.waiting[gpc] = g_array_new(false, false, sizeof(Vacancy));
    for (uint32_t slot = 0; slot < chip->blocks_per_sm; slot++) {
        if (size == 1)
            list_for_blocks(gpu, blocks - chip->vacancies->len, (Vacancy){ at, 0, slot }, chip->vacancies);
        else
            list_for_clusters(gpu, (uint32_t)size, (Vacancy){ at, 0, slot }, chip->vacancies);
    }
    /* With room for all of a sample, no cluster under check would ever get another to take over. */
    if (chosen && chip->program->details && program_has(chip->program, ACTION_cancel_launch))
        g_array_set_size(chip->vacancies, MIN(chip->vacancies->len, (uint32_t)size));
    dispatch(&dispatcher);
    return dispatcher;
}

void dispatcher_clear(Dispatcher *dispatcher)
{
    for (uint32_t gpc = 0; gpc < dispatcher->chip->gpu->chip.gpcs; gpc++)
        g_array_unref(dispatcher->waiting[gpc]);
    g_free(dispatcher->waiting);
}

static int sooner_first(const void *a, const void *b)
{
    const Cycle first = ((const Vacancy *)a)->at, second = ((const Vacancy *)b)->at;
    return (first > second) - (first < second);
}

void dispatch(Dispatcher *dispatcher)
{
    Chip *chip = dispatcher->chip;
    g_array_sort(chip->vacancies, sooner_first);
    FOR_EACH_ITEM (const Vacancy, vacancy, chip->vacancies) {
        GArray *waiting = dispatcher->waiting[gpc_of_sm(chip->gpu, vacancy->sm)];
        if (chip->unstarted.next == chip->unstarted.count ||
            g_array_append_vals(waiting, vacancy, 1)->len < dim3_volume(chip->program->cluster))
            continue;
        const double start = MAX((double)vacancy->at, dispatcher->free_at);
        dispatcher->free_at = start + chip->gpu->launch.block_interval * waiting->len;
        cluster_launch(chip, dispatcher->sms, take_cluster(&chip->unstarted),
                       &g_array_index(waiting, Vacancy, 0), (Cycle)start);
        g_array_set_size(waiting, 0);
    }
    g_array_set_size(chip->vacancies, 0);
}
