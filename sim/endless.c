#include "sim/endless.h"

#include "isa/exec/scout.h"

/* Each look comes after twice as many issues as the one before, so together they cost next to nothing. */
enum { FIRST_LOOK_ISSUES = 2 * MIB, GLANCE_ITERATIONS = 256 };

static bool is_working(const Warp *warp)
{
    return warp->operation && !warp->is_waiting && !warp->wait.operation && !warp->operation->polls;
}

/* The first working warp, if all the others are in its loop: nobody is then left to change what it watches.
 */
static const Warp *warp_of_only_loop(const Chip *chip, const Sm *sms)
{
    const Warp *first = NULL;
    for (const Sm *sm = sms; sm < sms + chip->gpu->chip.sms; sm++) {
        for (const Warp *warp = sm->warps; warp < sm->warps + warp_slots(chip); warp++) {
            first = !first && is_working(warp) ? warp : first;
            if (first && is_working(warp) && warp->operation->loop != first->operation->loop)
                return NULL;
        }
    }
    return first;
}

/* A loop that is steered by memory counts only once it reads the same at two looks in a row. */
static Outlook watch_memory(Lookout *lookout, const Chip *chip, const Sm *sms)
{
    const Warp *warp = warp_of_only_loop(chip, sms);
    const Outlook glance = warp ? scout_ahead(warp->stepper, GLANCE_ITERATIONS, true) : (Outlook){ 0 };
    const bool is_stuck = glance.goes_on && glance.reads_memory && glance.seen == lookout->seen;
    lookout->seen = glance.seen;
    return is_stuck ? scout_ahead(warp->stepper, chip->machine->launch->max_iterations, true)
                    : (Outlook){ 0 };
}

/* Looks at the warps of one SM that has any, starting further along each time. */
static Outlook watch_counters(const Lookout *lookout, const Chip *chip, const Sm *sms)
{
    const uint32_t count = chip->gpu->chip.sms;
    const Sm *sm = &sms[lookout->looks % count];
    for (uint32_t passed = 0; !sm->resident_blocks && passed < count; passed++)
        sm = sm + 1 < sms + count ? sm + 1 : sms;
    Outlook outlook = { 0 };
    for (const Warp *warp = sm->warps; warp < sm->warps + warp_slots(chip) && !outlook.goes_on; warp++)
        if (warp->operation && (is_working(warp) || warp->wait.operation))
            outlook = scout_ahead(warp->stepper, chip->machine->launch->max_iterations, false);
    return outlook;
}

void look_for_endless_loop(Lookout *lookout, const Chip *chip, const Sm *sms)
{
    if (lookout->finished_blocks != chip->finished_blocks)
        *lookout = (Lookout){ chip->finished_blocks, chip->working_issues, 0, 0 };
    if (chip->working_issues - lookout->quiet_from < (uint64_t)FIRST_LOOK_ISSUES << lookout->looks ||
        chip->machine->halt.kind)
        return;
    Outlook outlook = watch_counters(lookout, chip, sms);
    outlook = outlook.goes_on ? outlook : watch_memory(lookout, chip, sms);
    lookout->looks++;
    if (!outlook.goes_on)
        return;
    chip->machine->halt = (Halt){
        HALT_CANNOT_TELL, outlook.line,
        g_strdup_printf("this loop seems never to end: %sa warp would go round over %" PRIu64
                        " more times; check its exit against the launch's parameters, or raise "
                        "max_iterations under [kernel]",
                        outlook.reads_memory ? "nothing changes the memory that it watches, and " : "",
                        chip->machine->launch->max_iterations)
    };
}
