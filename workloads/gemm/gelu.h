/* GELU in its usual approximation: x/2 (1 + tanh(GELU_SCALE (x + GELU_CUBIC x^3))). */
#pragma once

#define GELU_SCALE 0.7978845608028654 /* sqrt(2 / pi) */
#define GELU_CUBIC 0.044715
