#include "models/mbarrier.h"

/* The hardware's counters are narrow and wrap. */
static int32_t counted(int64_t value)
{
    return (int32_t)sign_extend((uint64_t)value, 21);
}

bool mbarrier_apply(Mbarrier *barrier, MbarrierChange change)
{
    const uint32_t phase = barrier->phase;
    barrier->bytes = counted((int64_t)barrier->bytes + change.bytes);
    barrier->expected = counted((int64_t)barrier->expected - change.drops);
    barrier->pending = counted((int64_t)barrier->pending - change.arrivals);
    /* A warp's lanes arrive one by one, so more than are pending spill into the phases that follow. */
    while (barrier->pending <= 0 && barrier->bytes == 0) {
        barrier->phase++;
        barrier->pending += barrier->expected;
        if (barrier->expected <= 0)
            break;
    }
    return barrier->phase != phase;
}
