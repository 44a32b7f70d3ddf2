// arch: bh
// An issued SFPSWAP directly before a macro that schedules another swap failed on silicon until it was padded.
inline void arm_running_extreme()
{
    TTI_SFPSWAP(0, p_sfpu::LREG7, 12, 1);
    TTI_SFPNOP;
    TTI_SFPCONFIG(0x0084, 4, 1);
    TTI_SFPCONFIG(0, 8, 1);
    TTI_SFPNOP;
}

inline void settle()
{
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPNOP;
}

inline void fold_tight()
{
    arm_running_extreme();
    TTI_SFPSWAP(0, p_sfpu::LREG5, p_sfpu::LREG2, 1); // expect: bh=uncertain:BH-SWAP-MACRO
    TTI_SFPLOADMACRO(p_sfpu::LREG2, 0, ADDR_MOD_7, 8);
    settle();
}

inline void fold_padded()
{
    arm_running_extreme();
    TTI_SFPSWAP(0, p_sfpu::LREG5, p_sfpu::LREG2, 1); // expect: bh=safe
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(p_sfpu::LREG2, 0, ADDR_MOD_7, 8);
    settle();
}
