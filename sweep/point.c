#include "sweep/point.h"

#include "sim/sound.h"

Result *simulate_point(const Scenario *scenario, bool fast, GError **error)
{
    Result *result =
        simulate_sound(&scenario->gpu, scenario->launch_file, &(SimOptions){ .fast = fast }, error);
    if (result)
        scenario_add_warnings(scenario, result->warnings);
    return result;
}
