#include "models/dram.h"

#include "models/access.h"

Dram dram_for(const Gpu *gpu)
{
    const DramSpec *spec = &gpu->dram;
    const double ticks_per_ns = gpu->clock.l2_mhz / 1000,
                 sector_ticks = SECTOR_BYTES * spec->channels * ticks_per_ns;
    return (Dram){ g_new0(Calendar, spec->channels),
                   spec->channels,
                   spec->burst_bytes / SECTOR_BYTES,
                   (float)(sector_ticks / spec->gigabytes_per_second),
                   (float)(sector_ticks / spec->write_gigabytes_per_second),
                   spec->latency_ns * ticks_per_ns,
                   spec->refresh_ns * ticks_per_ns,
                   spec->refresh_interval_ns * ticks_per_ns,
                   0,
                   0 };
}

void dram_clear(Dram *dram)
{
    g_free(dram->channels);
}

uint32_t dram_burst(const Dram *dram, uint32_t sectors)
{
    return widen_sectors(sectors, dram->burst_sectors * SECTOR_BYTES);
}

static uint32_t channel_of(const Dram *dram, uint64_t line)
{
    return pick_evenly(line, dram->channel_count);
}

/* The channels take turns, so a large read nearly always has some line that waits for one. */
static Ticks refresh_delay(const Dram *dram, uint32_t channel, Ticks now)
{
    const double turns = now / dram->refresh_interval + (double)channel / dram->channel_count;
    const Ticks since_start = (turns - (double)(int64_t)turns) * dram->refresh_interval;
    return MAX(dram->refresh - since_start, 0);
}

Ticks dram_read(Dram *dram, uint64_t line, uint32_t sectors, Ticks now)
{
    const uint32_t channel = channel_of(dram, line), count = sector_count(sectors);
    const Ticks start =
        calendar_book(&dram->channels[channel], now, (float)count * dram->read_ticks_per_sector);
    dram->read_bytes += count * SECTOR_BYTES;
    return start + refresh_delay(dram, channel, start) + dram->latency;
}

Ticks dram_write(Dram *dram, uint64_t line, uint32_t sectors, Ticks now)
{
    const uint32_t count = sector_count(sectors);
    dram->written_bytes += count * SECTOR_BYTES;
    return calendar_book(&dram->channels[channel_of(dram, line)], now,
                         (float)count * dram->write_ticks_per_sector);
}
