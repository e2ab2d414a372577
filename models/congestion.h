/* What a read waits for inside a DRAM controller that is busy but keeps up. Its banks and its turns between
 * reading and writing are too many to follow, so each wait is drawn from what queueing theory gives for the
 * load of the last microsecond. A tile is as late as its latest line, so it is the tails that matter. */
#pragma once

#include "models/calendar.h"

typedef struct {
    Ticks booked; /* on all channels together, since it last aged */
    double share; /* of their time, lately */
} ChannelLoad;

typedef struct {
    uint32_t channels;
    Ticks bank_busy, turnaround;
    double pages_per_turnaround; /* that a channel could move in that time */
    ChannelLoad reads, writes;
    /* The share of reads that find their bank busy, and their mean wait, which is exponential. */
    double bank_chance;
    Ticks bank_wait;
    /* The share that find their channel taking turns, and their longest wait, which is uniform. */
    double turn_chance;
    Ticks turn_wait;
} Congestion;

Congestion congestion_for(const DramSpec *spec, double ticks_per_ns);

/* Takes what was booked into the loads, and works the waits out again. */
void congestion_age(Congestion *congestion, Ticks elapsed);

/* About what the latest line of a tile would wait, if reads and writes took these shares of DRAM's time. */
Ticks congestion_long_wait(Congestion congestion, double reads, double writes);

/* Reads with the same key wait alike. */
Ticks congestion_wait(const Congestion *congestion, uint64_t key);
