#include "sim/fast/pace.h"

/* An SM that timed fewer steps than this goes by the whole chip's. */
enum { ENOUGH_STEPS = 2 };

/* The time of an SM, and the steps that all its blocks made in it. */
typedef struct {
    Figures sum;
    uint64_t steps;
} Timings;

typedef struct {
    Stage stage;
    Figures last;      /* at the end of its latest trip */
    uint64_t company;  /* then: which blocks the SM had, or 0 if the next trip does not count */
    uint64_t sm_steps; /* and how many steps they had made */
} BlockPace;

/* What an SM did with some number of blocks on it. */
typedef struct {
    Timings timings;
    uint64_t steps; /* timed or not */
} Spell;

typedef struct {
    uint64_t made, cut;
} SmSteps;

struct Pace {
    const Chip *chip;
    BlockPace *blocks;    /* by SM and slot */
    SmSteps *sm_steps;    /* by SM */
    Spell *spells;        /* by SM, and its blocks less one */
    Timings *pooled;      /* the same for all SMs together */
    Timings steady;       /* after the first wave and before the last */
    uint32_t most_blocks; /* that any SM has had at once */
};

Pace *pace_new(const Chip *chip)
{
    const size_t slots = (size_t)chip->gpu->chip.sms * chip->blocks_per_sm;
    Pace *pace = g_new(Pace, 1);
    *pace = (Pace){ chip, g_new0(BlockPace, slots), g_new0(SmSteps, chip->gpu->chip.sms),
                    g_new0(Spell, slots), .pooled = g_new0(Timings, chip->blocks_per_sm) };
    return pace;
}

void pace_free(Pace *pace)
{
    g_free(pace->blocks);
    g_free(pace->sm_steps);
    g_free(pace->spells);
    g_free(pace->pooled);
    g_free(pace);
}

static void add_timing(Timings *timings, Figures trip, uint64_t steps)
{
    timings->sum = figures_plus(timings->sum, trip, 1);
    timings->steps += steps;
}

static Figures one_step(const Timings *timings)
{
    return figures_times(timings->sum, 1 / (double)MAX(timings->steps, 1));
}

static Spell *spell_of(const Pace *pace, uint32_t sm, uint32_t blocks)
{
    return &pace->spells[sm * pace->chip->blocks_per_sm + blocks - 1];
}

/* A number that changes whenever a block comes or goes; 0 unless all are in the loop and one is cruising. */
static uint64_t company_on(const Sm *sm, const BlockPace *blocks)
{
    uint32_t inside = 0, cruising = 0;
    for (const BlockPace *block = blocks; block < blocks + sm->chip->blocks_per_sm; block++) {
        inside += block->stage != STAGE_OUTSIDE;
        cruising += block->stage == STAGE_CRUISING;
    }
    return cruising && inside == sm->resident_blocks ? 2 * sm->launched_blocks - sm->resident_blocks : 0;
}

void pace_note_trip(Pace *pace, const Warp *warp, uint32_t steps, Stage stage)
{
    const Chip *chip = pace->chip;
    const Sm *sm = warp->block->sm;
    BlockPace *blocks = &pace->blocks[(size_t)sm->id * chip->blocks_per_sm], *block = &blocks[warp->slot];
    const Figures now = figures_of_time(chip, warp->issued_at);
    const uint64_t sm_steps = pace->sm_steps[sm->id].made += steps;
    Spell *spell = spell_of(pace, sm->id, sm->resident_blocks);
    spell->steps += steps;
    if (block->company && block->company == company_on(sm, blocks)) {
        /* A greedy scheduler can starve the other blocks, so it is the steps of all that show the SM's pace.
         */
        const Figures trip = figures_plus(now, block->last, -1);
        const uint64_t made = sm_steps - block->sm_steps;
        add_timing(&spell->timings, trip, made);
        add_timing(&pace->pooled[sm->resident_blocks - 1], trip, made);
        if (sm->launched_blocks > chip->blocks_per_sm && sm->resident_blocks == chip->blocks_per_sm &&
            chip->unstarted.next < chip->unstarted.count)
            add_timing(&pace->steady, trip, made);
    }
    pace->most_blocks = MAX(pace->most_blocks, sm->resident_blocks);
    block->sm_steps = sm_steps;
    block->stage = stage;
    block->last = now;
    block->company = company_on(sm, blocks);
}

void pace_note_cut(Pace *pace, const Warp *warp, uint64_t steps)
{
    pace->sm_steps[warp->block->sm->id].cut += steps;
}

/* Failing timings for this many blocks, the most below that have some, or else the fewest. 0 if none has. */
static uint32_t nearest_timed(const Pace *pace, uint32_t blocks)
{
    uint32_t nearest = 0;
    for (uint32_t other = 1; other <= pace->chip->blocks_per_sm; other++)
        if (pace->pooled[other - 1].steps && (!nearest || other <= blocks))
            nearest = other;
    return nearest;
}

Figures pace_of_step(const Pace *pace)
{
    const uint32_t fullest = nearest_timed(pace, pace->chip->blocks_per_sm);
    return figures_times(
        one_step(pace->steady.steps || !fullest ? &pace->steady : &pace->pooled[fullest - 1]),
        pace->most_blocks);
}

/* The SM's time for one step of one of its blocks. */
static Figures share_of_step(const Pace *pace, uint32_t sm, uint32_t blocks)
{
    const uint32_t timed = nearest_timed(pace, blocks);
    const Timings *own = &spell_of(pace, sm, timed)->timings;
    return one_step(own->steps >= ENOUGH_STEPS ? own : &pace->pooled[timed - 1]);
}

/* A cut comes near the end of a loop, but stands for steps all through it, when the SM had more blocks. */
static double steps_cut_with(const Pace *pace, uint32_t sm, uint32_t blocks)
{
    const SmSteps all = pace->sm_steps[sm];
    return (double)all.cut * (double)spell_of(pace, sm, blocks)->steps / (double)MAX(all.made, 1);
}

typedef struct {
    uint32_t gpc;
    uint64_t cut_steps;
    Figures end; /* as simulated; and below, with what was cut */
    Figures full_end;
} SmEnd;

/* The launch ends with its last SM. One SM's few timings are noisy, and the greatest of many noisy figures is
 * too great, so the SMs of a GPC that had equally much to do are averaged first. */
static Figures latest_end(const SmEnd *ends, uint32_t count, bool in_full)
{
    Figures latest = { 0 };
    for (const SmEnd *end = ends; end < ends + count; end++) {
        Timings peers = { 0 };
        for (const SmEnd *peer = ends; peer < ends + count; peer++)
            if (peer->gpc == end->gpc && peer->cut_steps == end->cut_steps)
                add_timing(&peers, in_full ? peer->full_end : peer->end, 1);
        const Figures mean = one_step(&peers);
        latest = mean.of[FIGURE_CYCLES] > latest.of[FIGURE_CYCLES] ? mean : latest;
    }
    return latest;
}

TimeCut pace_time_cut(const Pace *pace, const Sm *sms)
{
    const Chip *chip = pace->chip;
    const uint32_t count = chip->gpu->chip.sms;
    TimeCut cut = { 0 };
    g_autofree SmEnd *ends = g_new0(SmEnd, count);
    double active_cycles = 0;
    for (uint32_t sm = 0; sm < count && nearest_timed(pace, 1); sm++) {
        const Figures end = figures_of_time(chip, sms[sm].active_until);
        ends[sm] = (SmEnd){ gpc_of_sm(chip->gpu, sm), pace->sm_steps[sm].cut, end, end };
        for (uint32_t blocks = 1; blocks <= chip->blocks_per_sm; blocks++) {
            const Figures lost =
                figures_times(share_of_step(pace, sm, blocks), steps_cut_with(pace, sm, blocks));
            ends[sm].full_end = figures_plus(ends[sm].full_end, lost, 1);
            active_cycles += lost.of[FIGURE_CYCLES];
            cut.block_cycles += lost.of[FIGURE_CYCLES] * blocks;
        }
    }
    cut.launch = figures_plus(latest_end(ends, count, true), latest_end(ends, count, false), -1);
    cut.launch.of[FIGURE_ACTIVE_CYCLES] = active_cycles;
    return cut;
}
