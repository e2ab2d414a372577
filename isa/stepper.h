/* One warp, resumable. It yields operations and is handed what depends on time; it knows nothing of time
 * itself.
 *
 *     operation = stepper_start(...)
 *     until the operation is the exit:
 *         if it makes a request: stepper_issue(...), and stepper_answer(...) by the time its counter runs out
 *         operation = stepper_next(operation)
 */
#pragma once

#include "config/warmer.h"
#include "isa/exec/machine.h"

/* `slot` numbers the GPU's warp slots, each of which has its own local memory. The machine owns the stepper.
 */
Stepper *stepper_new(Machine *machine, uint32_t slot);

/* Asks the host's cache for the values of the innermost loops. */
void stepper_warm_host(Warmer *warmer, const Stepper *stepper, const Program *program);

const Operation *stepper_start(Stepper *stepper, BlockState *block, uint32_t warp);

/* Fills in the request. Its `lanes` are 0 if there is nothing to do, or the machine has halted. */
void stepper_issue(Stepper *stepper, const Operation *operation, Request *request);

/* The same for an operation that `only_times_shared_load`, in a whole warp that has not diverged. Returns a
 * number that is the same only for the same layout of addresses over the banks. If anything is amiss it is 0,
 * and stepper_issue must follow. */
uint64_t stepper_try_shared_load(Stepper *stepper, const Operation *operation);

/* The addresses of the load that has just been tried. Returns whether it is an ldmatrix. */
bool stepper_describe_shared_load(const Stepper *stepper, const Operation *operation, WarpAccess *access);

/* Gives an issued barrier operation its result. A test may be answered again until its counter runs out.
 * An allocation is given its first column, and a cancellation its cluster's number plus one, or 0. */
void stepper_answer(Stepper *stepper, const Operation *operation, uint64_t answer);

/* Needed only where `ends_run` is set or a request was made; otherwise the next is operation + 1. */
const Operation *stepper_next(Stepper *stepper, const Operation *operation);

/* Whether that is operation + 1 after this request. */
bool stepper_goes_straight_on(const Stepper *stepper, const Operation *operation);

/* It is a latch: the branch at the end of a loop that does more than poll. */
bool closes_loop(const Program *program, const Operation *operation);
bool loop_holds(const Program *program, const Operation *latch, const Operation *operation);

/* Between a latch and its stepper_next, takes the warp round the loop `trips` more times, in which it makes
 * no request and finds every mbarrier ready. The machine halts if the warp leaves the loop meanwhile. */
void stepper_skip(Stepper *stepper, const Operation *latch, uint64_t trips);

/* At the same point, makes this trip the last, if the latch has a way out of the loop. */
void stepper_leave_loop(Stepper *stepper, const Operation *latch);

/* The path now running has the first thread that has not exited: the one that elect.sync picks. */
bool stepper_leads(const Stepper *stepper);

/* The threads that have not exited. */
uint32_t stepper_live_lanes(const Stepper *stepper);
