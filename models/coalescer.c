#include "models/coalescer.h"

enum { BANKS = 32, BANK_BYTES = 4 };

static uint64_t address_of(const WarpAccess *access, uint64_t lane)
{
    return access->base + (uint64_t)access->offsets[lane];
}

static bool lanes_pair_up(const WarpAccess *access, uint32_t distance)
{
    FOR_EACH_BIT (lane, access->lanes)
        if (access->lanes >> (lane ^ distance) & 1 &&
            access->offsets[lane] != access->offsets[lane ^ distance])
            return false;
    return true;
}

/* The most different words that these lanes want from any one bank. */
static uint32_t conflict_degree(const WarpAccess *access, uint32_t lanes)
{
    uint64_t words[BANKS][WARP_SIZE];
    uint32_t counts[BANKS] = { 0 }, degree = 0;
    FOR_EACH_BIT (lane, lanes) {
        for (uint32_t part = 0; part < divide_up(access->bytes, BANK_BYTES); part++) {
            const uint64_t word = address_of(access, lane) / BANK_BYTES + part, bank = word % BANKS;
            uint32_t place = 0;
            while (place < counts[bank] && words[bank][place] != word)
                place++;
            words[bank][place] = word;
            counts[bank] += place == counts[bank];
            degree = MAX(degree, counts[bank]);
        }
    }
    return degree;
}

/* A pass serves 128 bytes, so a wide access goes through as half or quarter warps. */
static uint32_t count_wavefronts(const WarpAccess *access, bool may_pair)
{
    uint32_t group = WARP_SIZE * BANK_BYTES / MAX(access->bytes, BANK_BYTES), wavefronts = 0;
    if (may_pair && group < WARP_SIZE && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2)))
        group *= 2;
    for (uint32_t first = 0; first < WARP_SIZE; first += group)
        wavefronts += conflict_degree(access, access->lanes & (uint32_t)(low_bits(group) << first));
    return wavefronts;
}

static void find_lines(const WarpAccess *access, Footprint *footprint)
{
    uint32_t covered[WARP_SIZE][LINE_SECTORS] = { 0 }; /* a bit for each byte */
    footprint->line_count = 0;
    FOR_EACH_BIT (lane, access->lanes) {
        const uint64_t address = address_of(access, lane);
        const int64_t line = (int64_t)(address / LINE_BYTES - access->base / LINE_BYTES);
        uint32_t place = 0;
        while (place < footprint->line_count && footprint->lines[place].line != line)
            place++;
        footprint->line_count = (uint8_t)MAX(footprint->line_count, place + 1);
        footprint->lines[place] = (LineUse){ .line = line };
        const uint64_t bytes = low_bits(access->bytes) << address % SECTOR_BYTES,
                       sector = address % LINE_BYTES / SECTOR_BYTES;
        covered[place][sector] |= (uint32_t)bytes;
        covered[place][(sector + 1) % LINE_SECTORS] |= (uint32_t)(bytes >> SECTOR_BYTES);
    }
    for (uint32_t place = 0; place < footprint->line_count; place++) {
        for (uint32_t sector = 0; sector < LINE_SECTORS; sector++) {
            footprint->lines[place].sectors |= (uint8_t)((covered[place][sector] != 0) << sector);
            if (covered[place][sector] != 0 && covered[place][sector] != UINT32_MAX)
                footprint->lines[place].partial++;
        }
    }
}

static void count_repeats(const WarpAccess *access, Footprint *footprint)
{
    footprint->repeats = footprint->distinct = 0;
    for (uint32_t left = access->lanes; left; footprint->distinct++) {
        uint32_t same = 0;
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
            same |= (uint32_t)(access->offsets[lane] == access->offsets[lowest_bit(left)]) << lane;
        footprint->repeats = (uint8_t)MAX(footprint->repeats, count_bits(same & left));
        left &= ~same;
    }
}

RARE static void work_out(const WarpAccess *access, bool may_pair, Footprint *footprint)
{
    footprint->wavefronts = (uint8_t)count_wavefronts(access, may_pair);
    footprint->lane_count = (uint8_t)count_bits(access->lanes);
    find_lines(access, footprint);
    count_repeats(access, footprint);
}

const Footprint *coalesce(Coalescer *coalescer, const WarpAccess *access, bool may_pair)
{
    const uint64_t key = (uint64_t)access->lanes << 32 | access->bytes << 8 | (uint32_t)may_pair << 7 |
                         access->base % LINE_BYTES;
    Footprint *footprint =
        &coalescer->remembered[pick_quickly(key + access->pattern * 0x10001, REMEMBERED_FOOTPRINTS)];
    if (G_UNLIKELY(footprint->pattern != access->pattern || footprint->key != key)) {
        footprint->pattern = access->pattern;
        footprint->key = key;
        work_out(access, may_pair, footprint);
    }
    return footprint;
}
