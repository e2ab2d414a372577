#include "models/calendar.h"

/* An entry's place in the ring says the low bits of its number, so its mark has its state there instead. */
enum { FULL = 2, HAS_ROOM = 3, STATE_BITS = 3 };

enum { SLOTS_WARMED_AHEAD = 16, LONGEST_QUEUE = CALENDAR_SLOTS / 2 };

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
    if (!has_room(slot, number) && !is_full(slot, number)) {
        *slot = (CalendarSlot){ mark_of(number, HAS_ROOM), .used = 0 };
        __builtin_prefetch(place_of(calendar, number + SLOTS_WARMED_AHEAD));
    }
    return slot;
}

/* The slots from `first` up to `end` are full. */
static inline void note_queue(Calendar *calendar, int64_t first, int64_t end)
{
    if (first < calendar->queue_start || first > calendar->queue_end ||
        end - calendar->queue_start > LONGEST_QUEUE)
        calendar->queue_start = first;
    calendar->queue_end = end - first > LONGEST_QUEUE ? first : end;
}

static inline bool lies_in_queue(const Calendar *calendar, int64_t number)
{
    return number < calendar->queue_end && number >= calendar->queue_start;
}

/* The first slot with room from `earliest` on. */
static inline int64_t find_room(Calendar *calendar, int64_t earliest)
{
    const int64_t wanted = lies_in_queue(calendar, earliest) ? calendar->queue_end : earliest;
    int64_t number = wanted;
    CalendarSlot *first = slot_numbered(calendar, number), *slot = first;
    if (has_room(slot, number))
        return number;
    do
        slot = slot_numbered(calendar, number += slot->skip);
    while (is_full(slot, number));
    if (number - wanted < CALENDAR_SLOTS)
        first->skip = (uint32_t)(number - wanted);
    note_queue(calendar, wanted, number);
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

/* Of a slot that is not full. Whether a booking is its first is too hard for the host to predict, so an entry
 * for another time round the ring is masked out. */
static inline float used_of(CalendarSlot slot, int64_t number)
{
    slot.skip &= 0 - (uint32_t)has_room(&slot, number);
    return slot.used;
}

Ticks calendar_book(Calendar *calendar, Ticks earliest, float duration)
{
    int64_t number = number_at(earliest);
    if (G_UNLIKELY(lies_in_queue(calendar, number) || is_full(place_of(calendar, number), number)))
        number = find_room(calendar, number);
    CalendarSlot *slot = place_of(calendar, number);
    const float used = used_of(*slot, number);
    const Ticks start = (Ticks)(number * SLOT_TICKS) + used;
    *slot = (CalendarSlot){ mark_of(number, HAS_ROOM), .used = used + duration };
    __builtin_prefetch(place_of(calendar, number + SLOTS_WARMED_AHEAD));
    if (G_UNLIKELY(slot->used >= SLOT_TICKS))
        overflow(calendar, slot, number);
    return MAX(start, earliest);
}

RARE static void move_finger(BusyCalendar *busy, Ticks earliest)
{
    const int64_t number = find_room(&busy->calendar, number_at(earliest));
    busy->slot = place_of(&busy->calendar, number);
    busy->from = earliest;
    busy->start = (Ticks)(number * SLOT_TICKS);
    busy->until = busy->start + SLOT_TICKS;
}

RARE static void lift_finger(BusyCalendar *busy)
{
    overflow(&busy->calendar, busy->slot, number_at(busy->start));
    busy->until = busy->from;
}

Ticks busy_calendar_book(BusyCalendar *busy, Ticks earliest, float duration)
{
    if (G_UNLIKELY(earliest < busy->from || earliest >= busy->until))
        move_finger(busy, earliest);
    const Ticks start = busy->start + busy->slot->used;
    busy->slot->used += duration;
    if (G_UNLIKELY(busy->slot->used >= SLOT_TICKS))
        lift_finger(busy);
    return MAX(start, earliest);
}
