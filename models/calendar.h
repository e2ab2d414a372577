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
    /* A line of its own, which also keeps the present of every calendar from lying in one set of the host's
     * cache. These slots are known to be full: it is where a queue has formed. */
    int64_t queue_start, queue_end;
    char stagger[HOST_LINE_BYTES - 2 * sizeof(int64_t)];
    CalendarSlot slots[CALENDAR_SLOTS];
} Calendar;

/* Books `duration` ticks at or after `earliest`, and returns when they start. */
Ticks calendar_book(Calendar *calendar, Ticks earliest, float duration);

/* A calendar with many bookings in each slot, which keeps its finger on the slot that took the last one. */
typedef struct {
    Ticks from, until; /* a booking for any time between these goes to `slot`, which starts at `start` */
    Ticks start;
    CalendarSlot *slot;
    Calendar calendar;
} BusyCalendar;

Ticks busy_calendar_book(BusyCalendar *busy, Ticks earliest, float duration);
