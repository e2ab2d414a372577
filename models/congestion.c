#include "models/congestion.h"

#include <math.h>

enum { LOAD_MEMORY_TICKS = 2000 };

/* Beyond this load, what grows is the channel's own queue, which its calendar keeps. */
static const double heaviest_load = 0.8;

Congestion congestion_for(const DramSpec *spec, double ticks_per_ns)
{
    const double page_ns = spec->page_bytes / (spec->write_gigabytes_per_second / spec->channels);
    return (Congestion){ spec->channels, spec->bank_busy_ns * ticks_per_ns,
                         spec->turnaround_ns * ticks_per_ns,
                         .pages_per_turnaround = spec->turnaround_ns / page_ns };
}

static void age_load(ChannelLoad *load, uint32_t channels, Ticks elapsed)
{
    load->share += (load->booked / channels - load->share * elapsed) / (elapsed + LOAD_MEMORY_TICKS);
    load->booked = 0;
}

/* That a channel has any reads, or any writes, for its next turn. */
static double chance_of_work(const Congestion *congestion, double load)
{
    const double pages = load * congestion->pages_per_turnaround;
    return pages / (1 + pages);
}

/* A bank is an M/D/1 queue. A channel is a polling system, which serves all its reads and then all its
 * writes, and goes round only while it has both. */
static void work_out_waits(Congestion *congestion)
{
    const double scale =
                     heaviest_load / MAX(congestion->reads.share + congestion->writes.share, heaviest_load),
                 reads = scale * congestion->reads.share, writes = scale * congestion->writes.share,
                 idle = 1 - reads - writes;
    congestion->bank_chance = reads + writes;
    congestion->bank_wait = congestion->bank_busy / (2 * idle);
    congestion->turn_chance = chance_of_work(congestion, reads) * chance_of_work(congestion, writes);
    congestion->turn_wait = congestion->turnaround * (1 - reads) / idle;
}

void congestion_age(Congestion *congestion, Ticks elapsed)
{
    age_load(&congestion->reads, congestion->channels, elapsed);
    age_load(&congestion->writes, congestion->channels, elapsed);
    work_out_waits(congestion);
}

Ticks congestion_long_wait(Congestion congestion, double reads, double writes)
{
    congestion.reads.share = reads;
    congestion.writes.share = writes;
    work_out_waits(&congestion);
    return congestion.bank_wait + congestion.turn_chance * congestion.turn_wait;
}

/* Between 0 and 1, from the low bits. */
static double draw_from(uint64_t bits)
{
    enum { DRAWS = 4096 };
    return ((double)(bits % DRAWS) + 0.5) / DRAWS;
}

Ticks congestion_wait(const Congestion *congestion, uint64_t key)
{
    const uint64_t bits = mix_bits(key);
    const double bank = draw_from(bits), turn = draw_from(bits >> 32);
    Ticks wait = 0;
    if (bank < congestion->bank_chance)
        wait += congestion->bank_wait * log(congestion->bank_chance / bank);
    if (turn < congestion->turn_chance)
        wait += congestion->turn_wait * turn / congestion->turn_chance;
    return wait;
}
