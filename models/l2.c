#include "models/l2.h"

#include "models/access.h"

enum {
    VALID = 0x0f,
    DIRTY = 0xf0,
    DIRTY_SHIFT = 4,
    TAG_SHIFT = 8,
    HOME_LINES = 4096 / LINE_BYTES,
    LONGEST_FILL = 1 << 24
};

L2 *l2_for(HostPool *pool, const Gpu *gpu)
{
    const L2Spec *spec = &gpu->l2;
    const uint32_t set_count = spec->bytes / spec->partitions / LINE_BYTES / L2_WAYS;
    L2Sets *sets = host_pool_take(pool, set_count * sizeof(L2Sets));
    L2 *l2 = host_pool_take(pool, sizeof(L2));
    l2->spec = spec;
    l2->sets = sets;
    l2->set_count = set_count;
    l2->read_ticks_per_sector = (float)(SECTOR_BYTES * spec->partitions / spec->read_bytes_per_tick);
    l2->write_ticks_per_sector = (float)(SECTOR_BYTES * spec->partitions / spec->write_bytes_per_tick);
    l2->link_ticks_per_sector = (float)(SECTOR_BYTES / spec->link_bytes_per_tick);
    l2->dram = dram_for(pool, gpu);
    l2->latency = spec->latency;
    l2->far_latency = spec->far_latency;
    l2->near_fill_ticks = (uint32_t)(l2->dram.latency + l2->dram.refresh + l2->far_latency);
    return l2;
}

static uint32_t home_of(const L2 *l2, uint64_t line)
{
    return (uint32_t)(mix_bits(line / HOME_LINES) >> 63) & (l2->spec->partitions - 1);
}

/* 24 bits, never all zero. With the set's index they tell lines apart as surely as makes any difference. */
static uint32_t tag_of(uint64_t line)
{
    const uint32_t tag = (uint32_t)((line + (line >> 24) * 0x9e3779) & low_bits(32 - TAG_SHIFT));
    return MAX(tag, 1);
}

static uint32_t stamp_of(Ticks time)
{
    return (uint32_t)(int64_t)time * 2;
}

/* A set fills from its last way down, and never empties. */
static uint32_t least_recently_used(const L2Set *set, Ticks now)
{
    uint32_t last_empty = L2_WAYS - 1;
    if (G_UNLIKELY(!set->tags[0])) {
        while (set->tags[last_empty])
            last_empty--;
        return last_empty;
    }
    const uint32_t horizon = stamp_of(now) + LONGEST_FILL;
    uint64_t oldest = 0;
    for (uint32_t way = 0; way < L2_WAYS; way++)
        oldest = MAX(oldest, (uint64_t)(horizon - set->stamps[way]) * L2_WAYS + way);
    return (uint32_t)(oldest % L2_WAYS);
}

typedef struct {
    uint32_t *tag, *stamp;
    Ticks ready; /* when the sectors that it has are there, or when room was made for it */
} Way;

/* L2_WAYS if there is none. */
static inline uint32_t way_with(const L2Set *set, uint32_t tag)
{
    return first_of_eight(set->tags, TAG_SHIFT, tag);
}

static inline bool is_filling(uint32_t stamp, Ticks now)
{
    return stamp & 1 && stamp - stamp_of(now) < LONGEST_FILL;
}

/* Finds the line, or makes room for it. */
static inline Way claim(L2 *l2, L2Set *set, uint64_t line, Ticks now)
{
    const uint32_t tag = tag_of(line), found = way_with(set, tag);
    const uint32_t index = found < L2_WAYS ? found : least_recently_used(set, now);
    Way way = { &set->tags[index], &set->stamps[index], now };
    if (found == L2_WAYS) {
        const uint32_t dirty = *way.tag >> DIRTY_SHIFT & VALID;
        way.ready = dirty ? dram_write(&l2->dram, *way.tag >> TAG_SHIFT, dirty, now) : now;
        *way.tag = tag << TAG_SHIFT;
    } else if (is_filling(*way.stamp, now)) {
        way.ready += (*way.stamp - stamp_of(now)) >> 1;
        return way;
    }
    *way.stamp = stamp_of(now);
    return way;
}

static Ticks cross_link(L2 *l2, uint32_t to, uint32_t sectors, Ticks now)
{
    return calendar_book(&l2->partitions[to].link, now,
                         (float)sector_count(sectors) * l2->link_ticks_per_sector);
}

/* An SM with a long queue books its reads far ahead. A read that is really the earlier must not wait for
 * such a one's fill, or each would push the other's queue further out: it waits no longer than a miss would.
 */
static void hasten_fill(L2 *l2, uint32_t partition, uint64_t line, Way *way, Ticks now)
{
    const Ticks crossing = home_of(l2, line) == partition ? 0 : l2->far_latency;
    const Ticks own_miss = dram_would_read(&l2->dram, line, now) + crossing;
    if (own_miss < way->ready) {
        way->ready = own_miss;
        *way->stamp = stamp_of(own_miss) | 1;
    }
}

static inline Way claim_to_read(L2 *l2, L2Sets *sets, uint32_t partition, uint64_t line, Ticks now)
{
    Way way = claim(l2, &sets->in[partition], line, now);
    if (*way.stamp & 1 && way.ready > now + l2->dram.latency + l2->dram.refresh + l2->far_latency)
        hasten_fill(l2, partition, line, &way, now);
    return way;
}

static Ticks note_fill(Way way, uint32_t sectors, Ticks filled)
{
    const Ticks ready = MAX(filled, way.ready);
    *way.tag |= sectors;
    *way.stamp = stamp_of(ready) | 1;
    return ready;
}

typedef struct {
    Ticks at;
    bool is_near; /* the rest of the chip had already brought it into the reader's partition */
} Supply;

/* Who pays for a line says nothing of who waits for it. But a slice that DRAM cannot keep up with must wait.
 */
RARE static Supply supply_to_slice(L2 *l2, uint64_t line, uint32_t sectors, Ticks now)
{
    if (rest_has_kept(&l2->rest, line, sectors))
        return (Supply){ now, true };
    const bool is_late = rest_is_late_with(&l2->rest, line);
    if (!pays_from(&l2->rest.allowance, sectors))
        return (Supply){ is_late ? dram_would_read(&l2->dram, line, now) : now, !is_late };
    const DramRead read = dram_read(&l2->dram, line, sectors, now);
    return (Supply){ is_late ? read.back : read.turn, !is_late };
}

static Supply fill_from_dram(L2 *l2, uint64_t line, uint32_t wanted, Way way, Ticks now)
{
    const uint32_t missing = dram_burst(&l2->dram, wanted) & ~*way.tag & VALID;
    const Supply supply = rest_shares(&l2->rest, line)
                              ? supply_to_slice(l2, line, missing, now)
                              : (Supply){ dram_read(&l2->dram, line, missing, now).back, false };
    return (Supply){ note_fill(way, missing, supply.at), supply.is_near };
}

static Ticks fill_from_home(L2 *l2, L2Sets *sets, uint32_t partition, uint64_t line, uint32_t wanted, Way way,
                            Ticks now)
{
    const uint32_t missing = wanted & ~*way.tag & VALID;
    const Way home = claim_to_read(l2, sets, home_of(l2, line), line, now);
    const Supply there =
        missing & ~*home.tag ? fill_from_dram(l2, line, wanted, home, now) : (Supply){ home.ready, false };
    const uint32_t crossing =
        !rest_shares(&l2->rest, line) || pays_from(&l2->rest.link_allowance, missing) ? missing : 0;
    l2->crossed_bytes += sector_count(crossing) * SECTOR_BYTES;
    return note_fill(way, missing,
                     cross_link(l2, partition, crossing, there.at) + (there.is_near ? 0 : l2->far_latency));
}

HOT_PATH Ticks l2_fetch(L2 *l2, L2Sets *sets, uint32_t partition, LineRequest request, Ticks now)
{
    const uint64_t line = request.line;
    if (G_UNLIKELY(rest_holds(&l2->rest, line)))
        return supply_to_slice(l2, line, request.on_miss, now).at;
    dram_warm_host(&l2->dram, line);
    const Way way = claim_to_read(l2, sets, partition, line, now);
    if (!(request.sectors & ~*way.tag))
        return way.ready;
    return home_of(l2, line) == partition
               ? fill_from_dram(l2, line, request.on_miss, way, now).at
               : fill_from_home(l2, sets, partition, line, request.on_miss, way, now);
}

L2Finding l2_look_up(const L2 *l2, L2Set *set, LineRequest request, Ticks now, Ticks *ready)
{
    const size_t way = way_with(set, tag_of(request.line));
    if (G_UNLIKELY(way == L2_WAYS || request.sectors & ~set->tags[way]))
        return L2_MUST_FETCH;
    const uint32_t stamp = set->stamps[way], ahead = (stamp - stamp_of(now)) >> 1;
    if (G_LIKELY(!is_filling(stamp, now))) {
        set->stamps[way] = stamp_of(now);
        return L2_HAS_IT;
    }
    *ready = now + (int32_t)ahead;
    return ahead < l2->near_fill_ticks ? L2_AWAITS_IT : L2_MUST_FETCH;
}

float l2_write_cost(const L2 *l2, LineRequest request)
{
    return (float)(sector_count(request.sectors) + request.partial * (l2->spec->partial_write_cost - 1));
}

static Ticks book_write(L2 *l2, uint32_t partition, LineRequest request, Ticks now)
{
    const float duration = l2_write_cost(l2, request) * l2->write_ticks_per_sector;
    return busy_calendar_book(&l2->partitions[partition].writes, now, duration);
}

/* Makes room for one more dirty line by writing the oldest back, if the set has its share. It stays, clean.
 */
static Ticks limit_dirty_lines(L2 *l2, L2Set *set, Ticks now)
{
    uint32_t dirty = 0;
    for (uint32_t way = 0; way < L2_WAYS; way++)
        dirty |= (uint32_t)((set->tags[way] & DIRTY) != 0) << way;
    if (!dirty || count_bits(dirty) < l2->spec->dirty_share * L2_WAYS)
        return now;
    size_t oldest = lowest_bit(dirty);
    FOR_EACH_BIT (way, dirty & (dirty - 1))
        oldest = (int32_t)(set->stamps[way] - set->stamps[oldest]) < 0 ? way : oldest;
    const uint32_t tag = set->tags[oldest];
    set->tags[oldest] &= ~(uint32_t)DIRTY;
    return dram_write(&l2->dram, tag >> TAG_SHIFT, (tag & DIRTY) >> DIRTY_SHIFT, now);
}

Ticks l2_write(L2 *l2, uint32_t partition, LineRequest request, Ticks now)
{
    const uint32_t home = home_of(l2, request.line);
    L2Sets *sets = l2_sets_at(l2, spread_of(request.line));
    now = book_write(l2, partition, request, now);
    if (home != partition) {
        const Way copy = claim(l2, &sets->in[partition], request.line, now);
        *copy.tag |= request.sectors;
        now = cross_link(l2, home, request.sectors, copy.ready) + l2->far_latency;
    }
    const Way way = claim(l2, &sets->in[home], request.line, now);
    const Ticks cleaned = *way.tag & DIRTY ? now : limit_dirty_lines(l2, &sets->in[home], now);
    *way.tag |= request.sectors | (uint32_t)request.sectors << DIRTY_SHIFT;
    return MAX(way.ready, cleaned) + l2->latency;
}

Ticks l2_atomic(L2 *l2, uint32_t partition, LineRequest request, Ticks now)
{
    const uint32_t home = home_of(l2, request.line);
    Ticks *unit_free = &l2->atomic_free[pick_evenly(request.line, ATOMIC_UNITS)];
    L2Sets *sets = l2_sets_at(l2, spread_of(request.line));
    const Ticks loaded = l2_fetch(l2, sets, home, request, book_write(l2, home, request, now));
    *claim(l2, &sets->in[home], request.line, now).tag |= (uint32_t)request.sectors << DIRTY_SHIFT;
    *unit_free = MAX(*unit_free, loaded) + request.repeats * l2->spec->atomic_interval;
    return *unit_free + l2->latency + (home == partition ? 0 : l2->far_latency);
}
