/* A resource that serves one request at a time but is booked out of order, since SMs run ahead one after
 * another and replies are booked when their requests are. Time is cut into short slots, each of which fills
 * up. */
#pragma once

#include "models/gpu.h"

/* Cycles of the L2's clock. */
typedef double Ticks;

enum { SLOT_TICKS = 32, CALENDAR_SLOTS = 1024 };

typedef struct {
    uint32_t
        mark; /* the low bits of the slot's number that this entry now stands for, and whether it is full */
    union {
        float used;    /* ticks */
        uint32_t skip; /* once it is full: how many on the next with room may be */
    };
} CalendarSlot;

typedef struct {
    CalendarSlot slots[CALENDAR_SLOTS];
    char stagger[HOST_LINE_BYTES]; /* or the present of every calendar would lie in one set of the host's
                                      cache */
} Calendar;

/* Books `duration` ticks at or after `earliest`, and returns when they start. */
Ticks calendar_book(Calendar *calendar, Ticks earliest, float duration);

/* Tells the host's cache that a booking for this time is coming. */
void calendar_warm_host(Calendar *calendar, Ticks earliest);
