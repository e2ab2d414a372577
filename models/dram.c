#include "models/dram.h"

/* A controller keeps a page open for about as long as it holds requests back to gather them. */
enum { PAGE_OPEN_TICKS = 512 };

/* Measured, 512 bytes in a row are as likely to be late as two scattered lines are, and 16 KiB as eight. So
 * two banks are taken to alternate in stripes over a stretch. */
enum { STRIPE_LINES = 256 / LINE_BYTES, STRETCH_LINES = 4096 / LINE_BYTES, STRETCH_BANKS = 2 };

enum { REFRESH_TURNS = 64 };

/* Reads of one stripe that come within this time queue together. */
enum { SPELL_TICKS = 256 };

Dram dram_for(HostPool *pool, const Gpu *gpu)
{
    const DramSpec *spec = &gpu->dram;
    const double ticks_per_ns = gpu->clock.l2_mhz / 1000,
                 sector_ticks = SECTOR_BYTES * spec->channels * ticks_per_ns;
    const double read_ticks = sector_ticks / spec->gigabytes_per_second;
    return (Dram){
        .channels = host_pool_take(pool, spec->channels * sizeof(Calendar)),
        .open_pages = host_pool_take(pool, OPEN_PAGES * sizeof(OpenPage)),
        .page_lines = spec->page_bytes / LINE_BYTES,
        .activate_ticks = (float)(read_ticks * spec->activate_share * spec->page_bytes / SECTOR_BYTES),
        .channel_count = spec->channels,
        .burst = widening_to(spec->burst_bytes / SECTOR_BYTES * SECTOR_BYTES),
        .read_ticks_per_sector = (float)(read_ticks * (1 - spec->activate_share)),
        .write_ticks_per_sector = (float)(sector_ticks / spec->write_gigabytes_per_second),
        .latency = spec->latency_ns * ticks_per_ns,
        .refresh = spec->refresh_ns * ticks_per_ns,
        .refresh_interval = spec->refresh_interval_ns * ticks_per_ns,
        .congestion = congestion_for(spec, ticks_per_ns),
    };
}

uint32_t dram_burst(const Dram *dram, uint32_t sectors)
{
    return widen_sectors(sectors, dram->burst);
}

/* Pages are nearly always a power of two, and the host is slow to divide. */
static uint64_t page_of(const Dram *dram, uint64_t line)
{
    const uint32_t lines = dram->page_lines;
    return lines & (lines - 1) ? line / lines : line >> lowest_bit(lines);
}

static uint32_t channel_of(const Dram *dram, uint64_t line)
{
    return pick_evenly(page_of(dram, line), dram->channel_count);
}

void dram_warm_host(const Dram *dram, uint64_t line)
{
    __builtin_prefetch(&dram->open_pages[pick_evenly(page_of(dram, line), OPEN_PAGES)]);
}

static bool opens_page(Dram *dram, uint64_t line, Ticks now)
{
    const uint64_t page = page_of(dram, line);
    OpenPage *open = &dram->open_pages[pick_evenly(page, OPEN_PAGES)];
    if (open->page == (uint32_t)page &&
        (uint32_t)(int64_t)now - open->opened_at + PAGE_OPEN_TICKS < 2 * PAGE_OPEN_TICKS)
        return false;
    *open = (OpenPage){ (uint32_t)page, (uint32_t)(int64_t)now };
    return true;
}

static uint64_t bank_of(uint64_t line)
{
    return line / STRETCH_LINES * STRETCH_BANKS + line / STRIPE_LINES % STRETCH_BANKS;
}

/* The banks take turns, so a read of many scattered rows nearly always has some line that waits for one. */
static Ticks refresh_delay(const Dram *dram, uint64_t line, Ticks now)
{
    const double turns =
        now / dram->refresh_interval + (double)pick_at_random(bank_of(line), REFRESH_TURNS) / REFRESH_TURNS;
    const Ticks since_start = (turns - (double)(int64_t)turns) * dram->refresh_interval;
    return MAX(dram->refresh - since_start, 0);
}

/* Of a read that is made `now`, and has its channel from `turn` on. It waits for that and for congestion at
 * once. */
static Ticks back_at(const Dram *dram, uint64_t line, Ticks now, Ticks turn)
{
    const uint64_t spell = (uint64_t)(int64_t)now / SPELL_TICKS;
    const Ticks let_through = now + congestion_wait(&dram->congestion, (spell << 40) + line / STRIPE_LINES),
                start = MAX(turn, let_through);
    return start + refresh_delay(dram, line, start) + dram->latency;
}

Ticks dram_would_read(Dram *dram, uint64_t line, Ticks now)
{
    return back_at(dram, line, now, calendar_book(&dram->channels[channel_of(dram, line)], now, 0));
}

DramRead dram_read(Dram *dram, uint64_t line, uint32_t sectors, Ticks now)
{
    const uint32_t channel = channel_of(dram, line), count = sector_count(sectors);
    const float duration =
        (float)count * dram->read_ticks_per_sector + (opens_page(dram, line, now) ? dram->activate_ticks : 0);
    dram->congestion.reads.booked += duration;
    dram->read_bytes += count * SECTOR_BYTES;
    const Ticks turn = calendar_book(&dram->channels[channel], now, duration);
    return (DramRead){ turn, back_at(dram, line, now, turn) };
}

Ticks dram_write(Dram *dram, uint64_t line, uint32_t sectors, Ticks now)
{
    const uint32_t count = sector_count(sectors);
    const float duration = (float)count * dram->write_ticks_per_sector;
    dram->congestion.writes.booked += duration;
    dram->written_bytes += count * SECTOR_BYTES;
    return calendar_book(&dram->channels[channel_of(dram, line)], now, duration);
}
