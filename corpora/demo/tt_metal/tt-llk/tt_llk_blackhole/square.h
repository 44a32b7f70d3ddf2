// Synthetic. Safe without a NOP: the caller puts other work behind each multiplication.
#pragma once

#include "demo_registers.h"

template <unsigned REGISTER>
inline void square()
{
    TTI_SFPMUL(REGISTER, REGISTER, p_sfpu::LCONST_0, REGISTER, 0);
}

inline void square_two_rows()
{
    TTI_SFPLOAD(VALUE, 0, ADDR_MOD_3, 0);
    square<VALUE>();
    TTI_SFPLOAD(RESULT, 0, ADDR_MOD_3, 2);
    square<RESULT>();
    TTI_SFPSTORE(VALUE, 0, ADDR_MOD_3, 0);
    TTI_SFPSTORE(RESULT, 0, ADDR_MOD_3, 2);
}
