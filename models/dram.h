/* DRAM: independent channels that queue their requests, take time to open a page, and pause now and then to
 * refresh. */
#pragma once

#include "models/access.h"
#include "models/congestion.h"

enum { OPEN_PAGES = 16384 };

typedef struct {
    uint32_t page, opened_at; /* the low bits of each */
} OpenPage;

typedef struct {
    Calendar *channels;
    OpenPage *open_pages;
    uint32_t page_lines;
    float activate_ticks;
    uint32_t channel_count;
    Widening burst;
    float read_ticks_per_sector, write_ticks_per_sector;
    Ticks latency, refresh, refresh_interval;
    uint64_t read_bytes, written_bytes;
    Congestion congestion;
} Dram;

Dram dram_for(HostPool *pool, const Gpu *gpu);

/* The sectors of a line that come along when `sectors` are read. */
uint32_t dram_burst(const Dram *dram, uint32_t sectors);

/* When a read made now would be back. It books nothing. */
Ticks dram_would_read(Dram *dram, uint64_t line, Ticks now);

typedef struct {
    Ticks turn; /* its channel has got to it */
    Ticks back;
} DramRead;

/* `line` is an address over LINE_BYTES. */
DramRead dram_read(Dram *dram, uint64_t line, uint32_t sectors, Ticks now);

/* When it has been taken. */
Ticks dram_write(Dram *dram, uint64_t line, uint32_t sectors, Ticks now);

/* Tells the host's cache that this line is about to be read. */
void dram_warm_host(const Dram *dram, uint64_t line);
