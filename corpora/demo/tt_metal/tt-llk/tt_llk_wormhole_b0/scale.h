// Synthetic. Blackhole and Quasar stall until the result is ready; Wormhole stores the old value.
#pragma once

#include "demo_registers.h"

inline void scale_rows(const int rows)
{
    for (int row = 0; row < rows; row++)
    {
        TTI_SFPLOAD(VALUE, 0, ADDR_MOD_3, 0);
        TTI_SFPMAD(VALUE, SLOPE, OFFSET, RESULT, 0);
        TTI_SFPSTORE(RESULT, 0, ADDR_MOD_3, 0);
        sfpi::dst_reg++;
    }
}
