#include "sim/fast/survey.h"

#include "sim/fast/rehearsal.h"

/* To follow a line to L2, work out a request, or start and end a warp takes the host about as long as this
 * many instructions. */
enum { LINE_EFFORT = 4, REQUEST_EFFORT = 2, WARP_EFFORT = 100 };

enum { REMEMBERED_TRIPS = 48, SHORTEST_STRETCH = 3 };

/* What a warp has done so far. The hashes are sums, so that the difference of two describes a trip. */
typedef struct {
    uint64_t requests, barriers;
    Labour labour;
    Cycle at;
} Record;

typedef struct {
    Record last; /* at the end of the latest trip */
    Stretch stretch;
    uint64_t requests;                   /* of each of the stretch's trips */
    uint64_t barriers[REMEMBERED_TRIPS]; /* of its first ones */
} LoopWatch;

typedef struct {
    Record record;
    const Stepper *stepper; /* known from its first branch on */
    GArray *loops;          /* of LoopWatch, in the order of the survey's */
} WarpWatch;

typedef struct {
    Chip *chip;
    Survey *survey;
    WarpWatch *warps;
    uint32_t *ranks; /* of the block in each slot of each SM */
} Surveyor;

void labour_add(Labour *sum, Labour part, int64_t times)
{
    sum->warps += part.warps * (uint64_t)times;
    sum->instructions += part.instructions * (uint64_t)times;
    sum->requests += part.requests * (uint64_t)times;
    sum->lines_read += part.lines_read * (uint64_t)times;
    sum->bytes_read += part.bytes_read * (uint64_t)times;
    sum->bytes_written += part.bytes_written * (uint64_t)times;
    sum->lines_written += part.lines_written * (uint64_t)times;
    sum->local_lines += part.local_lines * (uint64_t)times;
    sum->waits += part.waits * (uint64_t)times;
    sum->products += part.products * (uint64_t)times;
}

double labour_effort(Labour labour)
{
    return (double)(labour.instructions + WARP_EFFORT * labour.warps + REQUEST_EFFORT * labour.requests +
                    LINE_EFFORT * (labour.lines_read + labour.lines_written + labour.local_lines));
}

static WarpWatch *watch_of(const Surveyor *surveyor, uint32_t rank, uint32_t warp)
{
    return &surveyor->warps[rank * surveyor->chip->warps_per_block + warp];
}

static void note_block(void *self, const BlockNews *news)
{
    Surveyor *surveyor = self;
    surveyor->ranks[news->block->sm * surveyor->chip->blocks_per_sm + news->slot] = news->block->rank;
}

static void note_issues(void *self, const Issue *issues, size_t count)
{
    const Surveyor *surveyor = self;
    for (const Issue *issue = issues; issue < issues + count; issue++) {
        const uint32_t rank = surveyor->ranks[issue->sm * surveyor->chip->blocks_per_sm + issue->slot];
        watch_of(surveyor, rank, issue->warp)->record.labour.instructions++;
    }
}

static void add_lines(Labour *labour, bool writes, uint64_t lines, uint64_t bytes)
{
    *(writes ? &labour->lines_written : &labour->lines_read) += lines;
    *(writes ? &labour->bytes_written : &labour->bytes_read) += bytes;
}

static void add_labour(Labour *labour, const Operation *operation, const Request *request,
                       Coalescer *coalescer)
{
    const Action action = operation->action;
    const bool stores = action == ACTION_store || action == ACTION_atomic;
    labour->requests++;
    labour->waits += action == ACTION_barrier_sync || action == ACTION_mbarrier_test;
    labour->products += action == ACTION_tcgen05_mma;
    if (operation->pipe == PIPE_GLOBAL && (stores || action == ACTION_load || action == ACTION_async_copy)) {
        const Footprint *footprint = coalesce(coalescer, &request->access, action == ACTION_load);
        uint64_t sectors = 0;
        for (const LineUse *use = footprint->lines; use < footprint->lines + footprint->line_count; use++)
            sectors += sector_count(use->sectors);
        /* Reads bring whole sectors, while several stores may go to fill one. */
        const uint64_t bytes =
            stores ? (uint64_t)footprint->distinct * request->access.bytes : sectors * SECTOR_BYTES;
        if (request->space == SPACE_LOCAL)
            labour->local_lines += footprint->line_count;
        else
            add_lines(labour, stores, footprint->line_count, bytes);
    }
    for (uint32_t i = 0; action == ACTION_bulk_copy && i < request->copy_count; i++) {
        const BulkCopy *copy = &request->copies[i];
        const uint64_t rows = box_rows(&copy->box);
        add_lines(labour, copy->kind == BULK_STORE || copy->kind == BULK_REDUCE,
                  rows * divide_up(copy->box.row_bytes, LINE_BYTES), rows * copy->box.row_bytes);
    }
}

static void note_buffer(const Surveyor *surveyor, uint64_t address, uint64_t bytes)
{
    Machine *machine = surveyor->chip->machine;
    const Region *region = machine_global_region(machine, address, 1);
    if (region && region->buffer && region - machine->global->buffers < SURVEYED_BUFFERS)
        surveyor->survey->bytes_read_from[region - machine->global->buffers] += MAX(bytes, 1);
}

static bool is_ragged(const TensorLayout *layout)
{
    for (uint32_t axis = 0; axis < layout->rank; axis++)
        if (layout->dims[axis] % layout->box[axis])
            return true;
    return false;
}

static void note_what_is_read(const Surveyor *surveyor, const Operation *operation, const Request *request,
                              uint64_t bytes)
{
    const WarpAccess *access = &request->access;
    if (operation->pipe == PIPE_GLOBAL &&
        (operation->action == ACTION_load || operation->action == ACTION_async_copy) && access->lanes)
        note_buffer(surveyor, access->base + (uint64_t)access->offsets[lowest_bit(access->lanes)], bytes);
    for (uint32_t i = 0; operation->action == ACTION_bulk_copy && i < request->copy_count; i++) {
        if (request->copies[i].kind != BULK_LOAD)
            continue;
        note_buffer(surveyor, request->copies[i].box.address, bytes / request->copy_count);
        if (opcode_of(operation->instr) == OP_tensor)
            surveyor->survey->has_edges |= is_ragged(&request->tiles[i].layout);
    }
}

/* Time decides how often a warp tests an mbarrier, and when its other lanes get a turn, so neither can make
 * trips unlike. */
static void note_request(void *self, const Origin *origin, const Request *request)
{
    const Surveyor *surveyor = self;
    WarpWatch *watch = watch_of(surveyor, origin->block->rank, origin->warp);
    Record *record = &watch->record;
    const Operation *operation = origin->operation;
    const uint64_t read_before = record->labour.bytes_read;
    add_labour(&record->labour, operation, request, surveyor->chip->coalescer);
    note_what_is_read(surveyor, operation, request, record->labour.bytes_read - read_before);
    surveyor->survey->cycles = MAX(surveyor->survey->cycles, origin->at);
    if (operation->action == ACTION_mbarrier_test || operation->polls ||
        (watch->stepper && !stepper_leads(watch->stepper)))
        return;
    record->requests += mix_bits(operation->number + 1);
    for (uint32_t i = 0; i < request->mbarrier_count; i++)
        record->barriers += mix_bits(request->mbarriers[i].address);
    for (uint32_t i = 0; operation->action == ACTION_bulk_copy && i < request->copy_count; i++)
        record->barriers += request->copies[i].receivers ? mix_bits(request->copies[i].barrier) : 0;
}

static void close_stretch(LoopWatch *watch, const SurveyedLoop *loop)
{
    Stretch *stretch = &watch->stretch;
    const uint32_t known = (uint32_t)MIN(stretch->trips, REMEMBERED_TRIPS);
    if (stretch->trips < SHORTEST_STRETCH)
        return;
    for (uint32_t period = known / 2; period; period--)
        if (memcmp(watch->barriers, watch->barriers + period, (known - period) * sizeof(uint64_t)) == 0)
            stretch->period = period;
    g_array_append_val(loop->stretches, *stretch);
}

static void note_trip(LoopWatch *watch, SurveyedLoop *loop, const Record *now)
{
    const Record *last = &watch->last;
    Stretch *stretch = &watch->stretch;
    loop->writing_trips += loop->trips && now->labour.lines_written > last->labour.lines_written;
    loop->instructions += loop->trips ? now->labour.instructions - last->labour.instructions : 0;
    /* A warp's first trip includes all that it did before the loop, and so is like no other. */
    if (++loop->trips <= 2 || now->requests - last->requests != watch->requests) {
        close_stretch(watch, loop);
        *stretch = (Stretch){ .first = loop->trips };
        watch->requests = now->requests - last->requests;
    }
    if (stretch->trips < REMEMBERED_TRIPS)
        watch->barriers[stretch->trips] = now->barriers - last->barriers;
    /* The last trips of a pipelined loop may issue their copies with no lanes. */
    if (++stretch->trips == 1) {
        stretch->labour = now->labour;
        labour_add(&stretch->labour, last->labour, -1);
    }
    stretch->cycles += now->at - last->at;
    watch->last = *now;
}

static void note_branch(void *self, Warp *warp)
{
    const Surveyor *surveyor = self;
    const Operation *latch = warp->operation;
    WarpWatch *watch = &surveyor->warps[warp_in_cluster(warp)];
    watch->stepper = warp->stepper;
    if (!closes_loop(surveyor->chip->program, latch) || !stepper_leads(warp->stepper))
        return;
    GArray *loops = surveyor->survey->loops[warp_in_cluster(warp)];
    uint32_t place = 0;
    while (place < loops->len && g_array_index(loops, SurveyedLoop, place).latch != latch)
        place++;
    if (place == loops->len) {
        g_array_append_vals(
            loops, &(SurveyedLoop){ latch, .stretches = g_array_new(false, false, sizeof(Stretch)) }, 1);
        g_array_set_size(watch->loops, loops->len);
    }
    announce_issues(surveyor->chip);
    watch->record.requests += mix_bits(~(uint64_t)latch->number);
    watch->record.at = warp->issued_at;
    note_trip(&g_array_index(watch->loops, LoopWatch, place), &g_array_index(loops, SurveyedLoop, place),
              &watch->record);
}

static bool watch_cluster(Surveyor *surveyor, const Chip *model, uint64_t cluster)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(model);
    const Observer observer = { surveyor, .on_block_start = note_block, .on_issues = note_issues,
                                .on_request = note_request };
    Chip *chip = surveyor->chip = &rehearsal->chip;
    chip->observers = &observer;
    chip->observer_count = 1;
    chip->sampler = (Sampler){ surveyor, .on_branch = note_branch, .copies_first_rows = true };
    const bool finished = rehearsal_run(rehearsal, cluster, 1);
    surveyor->survey->wavefronts = rehearsal->wavefronts;
    return finished;
}

Survey *survey_cluster(const Chip *chip, uint64_t cluster)
{
    const uint32_t count = cluster_warps(chip);
    g_autoptr(Survey) survey = g_malloc0(sizeof *survey + count * sizeof(GArray *));
    g_autofree WarpWatch *warps = g_new0(WarpWatch, count);
    g_autofree uint32_t *ranks = g_new0(uint32_t, (size_t)chip->gpu->chip.sms * chip->blocks_per_sm);
    survey->labour.warps = count;
    for (uint32_t i = 0; i < count; i++) {
        survey->loops[i] = g_array_new(false, false, sizeof(SurveyedLoop));
        warps[i].loops = g_array_new(false, true, sizeof(LoopWatch));
    }
    const bool finished = watch_cluster(&(Surveyor){ NULL, survey, warps, ranks }, chip, cluster);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t place = 0; place < warps[i].loops->len; place++)
            close_stretch(&g_array_index(warps[i].loops, LoopWatch, place),
                          &g_array_index(survey->loops[i], SurveyedLoop, place));
        g_array_unref(warps[i].loops);
        labour_add(&survey->labour, warps[i].record.labour, 1);
        survey->writers |= (uint32_t)(warps[i].record.labour.lines_written > 0) << i % chip->warps_per_block;
    }
    return finished ? g_steal_pointer(&survey) : NULL;
}

bool is_persistent(const Chip *chip, const Survey *survey)
{
    for (uint32_t i = 0; i < survey->labour.warps && has_one_wave(chip); i++)
        FOR_EACH_ITEM (const SurveyedLoop, loop, survey->loops[i])
            FOR_EACH_ITEM (const Stretch, stretch, loop->stretches)
                if (loop->stretches->len > 1 || stretch->labour.lines_written)
                    return true;
    return false;
}

void survey_free(Survey *survey)
{
    for (uint32_t i = 0; survey && i < survey->labour.warps; i++) {
        FOR_EACH_ITEM (const SurveyedLoop, loop, survey->loops[i])
            g_array_unref(loop->stretches);
        g_array_unref(survey->loops[i]);
    }
    g_free(survey);
}
