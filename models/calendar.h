/* A resource that serves one request at a time but is booked out of order, since SMs run ahead one after
 * another and replies are booked when their requests are. Time is cut into short slots, each of which fills
 * up. */
#pragma once

#include "models/gpu.h"

/* Cycles of the L2's clock. */
typedef double Ticks;

enum { SLOT_TICKS = 32, CALENDAR_SLOTS = 1024 };

typedef struct {
    uint16_t lap;  /* which time round the ring this entry now stands for */
    uint16_t skip; /* once it is full: how many on the next with room may be */
    float used;    /* ticks */
} CalendarSlot;

typedef struct {
    CalendarSlot slots[CALENDAR_SLOTS];
} Calendar;

/* Books `duration` ticks at or after `earliest`, and returns when they start. */
Ticks calendar_book(Calendar *calendar, Ticks earliest, float duration);
