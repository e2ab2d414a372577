/* A simulation's result, for people and for scripts. */
#pragma once

#include "cli/command.h"
#include "sim/result.h"

void print_report(const Scenario *scenario, const Result *result);
json_t *result_json(const Scenario *scenario, const Result *result);
json_t *faults_json(const Result *result);
