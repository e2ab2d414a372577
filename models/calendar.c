#include "models/calendar.h"

static CalendarSlot *slot_numbered(Calendar *calendar, int64_t number)
{
    CalendarSlot *slot = &calendar->slots[(uint64_t)number % CALENDAR_SLOTS];
    if (slot->number != (uint32_t)number)
        *slot = (CalendarSlot){ (uint32_t)number, 0, 0 };
    return slot;
}

/* Moves what a slot cannot hold into those after it. */
static void overflow(Calendar *calendar, CalendarSlot *slot, int64_t number)
{
    while (slot->used >= SLOT_TICKS) {
        const float excess = slot->used - SLOT_TICKS;
        slot->used = SLOT_TICKS;
        slot->skip = MAX(slot->skip, 1);
        slot = slot_numbered(calendar, ++number);
        if (excess == 0)
            break;
        slot->used += excess;
    }
}

Ticks calendar_book(Calendar *calendar, Ticks earliest, float duration)
{
    const int64_t wanted = (int64_t)(earliest * (1.0 / SLOT_TICKS));
    int64_t number = wanted;
    CalendarSlot *first = slot_numbered(calendar, number), *slot = first;
    if (slot->skip) {
        while (slot->skip)
            slot = slot_numbered(calendar, number += slot->skip);
        if (first->number == (uint32_t)wanted)
            first->skip = (uint32_t)(number - wanted);
    }
    const Ticks start = (Ticks)(number * SLOT_TICKS) + slot->used;
    slot->used += duration;
    if (slot->used >= SLOT_TICKS)
        overflow(calendar, slot, number);
    return MAX(start, earliest);
}
