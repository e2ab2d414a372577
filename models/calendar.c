#include "models/calendar.h"

/* An entry's place in the ring says the low bits of its number, so its mark has its state there instead. */
enum { FULL = 2, HAS_ROOM = 3, STATE_BITS = 3 };

static uint32_t mark_of(int64_t number, uint32_t state)
{
    return ((uint32_t)number & ~(uint32_t)STATE_BITS) | state;
}

static int64_t number_at(Ticks time)
{
    return (int64_t)(time * (1.0 / SLOT_TICKS));
}

static CalendarSlot *place_of(Calendar *calendar, int64_t number)
{
    return &calendar->slots[(uint64_t)number % CALENDAR_SLOTS];
}

static bool has_room(const CalendarSlot *slot, int64_t number)
{
    return slot->mark == mark_of(number, HAS_ROOM);
}

static bool is_full(const CalendarSlot *slot, int64_t number)
{
    return slot->mark == mark_of(number, FULL);
}

/* An entry that stands for another time round the ring is emptied. */
static inline CalendarSlot *slot_numbered(Calendar *calendar, int64_t number)
{
    CalendarSlot *slot = place_of(calendar, number);
    if (!has_room(slot, number) && !is_full(slot, number))
        *slot = (CalendarSlot){ mark_of(number, HAS_ROOM), .used = 0 };
    return slot;
}

/* The first slot with room from `wanted` on. */
static inline int64_t find_room(Calendar *calendar, int64_t wanted)
{
    int64_t number = wanted;
    CalendarSlot *first = slot_numbered(calendar, number), *slot = first;
    while (is_full(slot, number))
        slot = slot_numbered(calendar, number += slot->skip);
    if (number != wanted && number - wanted < CALENDAR_SLOTS)
        first->skip = (uint32_t)(number - wanted);
    return number;
}

/* Moves what a slot cannot hold into those after it. */
static inline void overflow(Calendar *calendar, CalendarSlot *slot, int64_t number)
{
    while (slot->used >= SLOT_TICKS) {
        const float excess = slot->used - SLOT_TICKS;
        *slot = (CalendarSlot){ mark_of(number, FULL), .skip = 1 };
        slot = slot_numbered(calendar, ++number);
        if (excess == 0)
            return;
        while (is_full(slot, number))
            slot = slot_numbered(calendar, ++number);
        slot->used += excess;
    }
}

void calendar_warm_host(Calendar *calendar, Ticks earliest)
{
    __builtin_prefetch(place_of(calendar, number_at(earliest)));
}

Ticks calendar_book(Calendar *calendar, Ticks earliest, float duration)
{
    int64_t number = number_at(earliest);
    CalendarSlot *slot = place_of(calendar, number);
    if (!has_room(slot, number))
        slot = place_of(calendar, number = find_room(calendar, number));
    const Ticks start = (Ticks)(number * SLOT_TICKS) + slot->used;
    slot->used += duration;
    if (G_UNLIKELY(slot->used >= SLOT_TICKS))
        overflow(calendar, slot, number);
    return MAX(start, earliest);
}
