#include "workloads/verify.h"

bool scenario_is_verifiable(const Scenario *scenario)
{
    return scenario->workload != NULL;
}

bool scenario_fill_buffer(const Scenario *scenario, uint32_t buffer, uint8_t *contents)
{
    const Workload *workload = scenario->workload;
    return workload && workload->fill &&
           workload->fill(workload->problem, scenario->launch_file, buffer, contents);
}

bool scenario_verify(const Scenario *scenario, const uint8_t *const *buffers_after_the_run, GError **error)
{
    const Workload *workload = scenario->workload;
    return workload->verify(workload->problem, scenario->launch_file, buffers_after_the_run, error);
}
