#include "models/pipes.h"

PipeTiming pipe_timing(const Gpu *gpu, Pipe pipe)
{
    const PipeSpec *spec = &gpu->pipes;
    switch (pipe) {
    case PIPE_ALU: return (PipeTiming){ spec->alu_latency, spec->alu_interval };
    case PIPE_FMA: return (PipeTiming){ spec->fma_latency, spec->fma_interval };
    case PIPE_IMAD: return (PipeTiming){ spec->fma_latency, spec->imad_interval };
    case PIPE_HALF: return (PipeTiming){ spec->half_latency, spec->half_interval };
    case PIPE_DOUBLE: return (PipeTiming){ spec->double_latency, spec->double_interval };
    case PIPE_SPECIAL: return (PipeTiming){ spec->special_latency, spec->special_interval };
    case PIPE_UNIFORM: return (PipeTiming){ spec->uniform_latency, spec->uniform_interval };
    case PIPE_SHARED: return (PipeTiming){ gpu->shared.latency, gpu->lsu.interval };
    case PIPE_GLOBAL: return (PipeTiming){ gpu->crossbar.latency + gpu->l2.latency, gpu->lsu.interval };
    default: return (PipeTiming){ 1, 1 };
    }
}
