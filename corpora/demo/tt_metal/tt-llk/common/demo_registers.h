// Synthetic. The registers that the demo kernels share.
#pragma once

constexpr unsigned VALUE = p_sfpu::LREG0;
constexpr unsigned SLOPE = p_sfpu::LREG1;
constexpr unsigned OFFSET = p_sfpu::LREG2;
constexpr unsigned RESULT = p_sfpu::LREG3;
