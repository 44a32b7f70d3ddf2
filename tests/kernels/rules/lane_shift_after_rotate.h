// arch: wh bh
// Wormhole's lane shift (mode 4) fills its empty lane from the last rotate, at any distance. Rotating LReg9 clears that.
inline void after_a_rotate_of_data()
{
    TTI_SFPSHFT2(0, p_sfpu::LREG1, p_sfpu::LREG2, 3); // expect: wh=hazard:WH-LANE-FILL bh=safe
    TTI_SFPNOP;
    TTI_SFPSHFT2(0, p_sfpu::LREG0, p_sfpu::LREG3, 4);
    TTI_SFPNOP;
    TTI_SFPSTORE(p_sfpu::LREG3, 0, ADDR_MOD_3, 0);
}

inline void after_a_rotate_of_zero()
{
    TTI_SFPSHFT2(0, p_sfpu::LREG1, p_sfpu::LREG2, 3); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPSHFT2(0, p_sfpu::LCONST_0, p_sfpu::LCONST_0, 3); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPSHFT2(0, p_sfpu::LREG0, p_sfpu::LREG3, 4); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPSTORE(p_sfpu::LREG3, 0, ADDR_MOD_3, 0);
}

inline void after_whatever_ran_before()
{
    TTI_SFPSHFT2(0, p_sfpu::LREG0, p_sfpu::LREG3, 4); // expect: wh=uncertain:WH-LANE-FILL bh=safe
    TTI_SFPNOP;
    TTI_SFPSTORE(p_sfpu::LREG3, 0, ADDR_MOD_3, 0);
}
