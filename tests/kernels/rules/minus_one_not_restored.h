// arch: wh bh
// LReg11 is the shared -1.0. A kernel that borrows it must put it back before code that subtracts with it.
inline void difference()
{
    TTI_SFPMAD(p_sfpu::LREG1, p_sfpu::LCONST_neg1, p_sfpu::LREG2, p_sfpu::LREG3, 0);
    TTI_SFPNOP;
    TTI_SFPSTORE(p_sfpu::LREG3, 0, ADDR_MOD_3, 0);
}

inline void mask_and_keep()
{
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_USHORT, 0xff);
    TTI_SFPCONFIG(0, 11, 0); // expect: wh=hazard:LREG11-KEPT bh=hazard:LREG11-KEPT
    TTI_SFPAND(0, 11, p_sfpu::LREG1, 0);
    difference();
}

inline void mask_and_restore()
{
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_USHORT, 0xff);
    TTI_SFPCONFIG(0, 11, 0); // expect: wh=safe bh=safe
    TTI_SFPAND(0, 11, p_sfpu::LREG1, 0);
    TTI_SFPCONFIG(0, 11, 1); // expect: wh=safe bh=safe
    difference();
}
