#include "models/calendar.h"

enum { SKIP_SHIFT = 16 };

static uint32_t lap_of(int64_t number)
{
    return (uint16_t)((uint64_t)number / CALENDAR_SLOTS);
}

static CalendarSlot *place_of(Calendar *calendar, int64_t number)
{
    return &calendar->slots[(uint64_t)number % CALENDAR_SLOTS];
}

static inline CalendarSlot *slot_numbered(Calendar *calendar, int64_t number)
{
    CalendarSlot *slot = place_of(calendar, number);
    if ((uint16_t)slot->mark != lap_of(number))
        *slot = (CalendarSlot){ lap_of(number), 0 };
    return slot;
}

static uint32_t skip_of(const CalendarSlot *slot)
{
    return slot->mark >> SKIP_SHIFT;
}

/* The first slot with room from `wanted` on. */
static inline int64_t find_room(Calendar *calendar, int64_t wanted)
{
    int64_t number = wanted;
    CalendarSlot *first = slot_numbered(calendar, number);
    for (const CalendarSlot *slot = first; skip_of(slot);)
        slot = slot_numbered(calendar, number += skip_of(slot));
    if (number - wanted < CALENDAR_SLOTS)
        first->mark = lap_of(wanted) | (uint32_t)(number - wanted) << SKIP_SHIFT;
    return number;
}

/* Moves what a slot cannot hold into those after it. */
static inline void overflow(Calendar *calendar, CalendarSlot *slot, int64_t number)
{
    do {
        const float excess = slot->used - SLOT_TICKS;
        slot->used = SLOT_TICKS;
        slot->mark |= skip_of(slot) ? 0 : 1U << SKIP_SHIFT;
        slot = slot_numbered(calendar, ++number);
        if (excess == 0)
            break;
        slot->used += excess;
    } while (slot->used >= SLOT_TICKS);
}

Ticks calendar_book(Calendar *calendar, Ticks earliest, float duration)
{
    int64_t number = (int64_t)(earliest * (1.0 / SLOT_TICKS));
    CalendarSlot *slot = place_of(calendar, number);
    if (slot->mark != lap_of(number))
        slot = place_of(calendar, number = find_room(calendar, number));
    const Ticks start = (Ticks)(number * SLOT_TICKS) + slot->used;
    slot->used += duration;
    if (G_UNLIKELY(slot->used >= SLOT_TICKS))
        overflow(calendar, slot, number);
    return MAX(start, earliest);
}
