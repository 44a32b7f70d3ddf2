#include "callee.h"
#define SCALE(reg) TTI_SFPMAD(0, 1, 2, reg, 0)

inline void twice()
{
    TTI_SFPMAD(0, 1, 2, 3, 0);
    TTI_SFPSTORE(3, 0, 3, 0);
    TTI_SFPMAD(0, 1, 2, 3, 0);
    TTI_SFPSTORE(3, 0, 3, 0);
}

inline void across_files()
{
    ends_in_producer();
    TTI_SFPSTORE(2, 0, 3, 0);
}

inline void through_a_macro()
{
    SCALE(4);
    TTI_SFPSTORE(4, 0, 3, 0);
}

inline void in_one_build()
{
    TTI_SFPMAD(0, 1, 2, 5, 0);
#ifndef FAST
    TTI_SFPNOP;
#endif
    TTI_SFPSTORE(5, 0, 3, 0);
}

inline void padded_by_the_configuration()
{
    TTI_SFPMAD(0, 1, 2, 5, 0);
#if PADDED && !defined(BARE)
    TTI_SFPNOP;
#endif
    TTI_SFPSTORE(5, 0, 3, 0);
}

inline void undecided(int reg)
{
    TTI_SFPMAD(0, 1, 2, 6, 0);
    TT_SFPSTORE(reg, 0, 3, 0);
    TTI_SFPMAD(0, 1, 2, 7, 0);
    elsewhere();
}
