// arch: bh
// Measured on Blackhole: the stall logic misses the VD read of SFPSETSGN and SFPSETMAN in mode 0.
inline void sign_of_a_product()
{
    TTI_SFPMUL(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: bh=hazard:BH-MAD-SETFIELD
    TTI_SFPSETSGN(0, p_sfpu::LREG5, p_sfpu::LREG3, 0);
    TTI_SFPMUL(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: bh=safe
    TTI_SFPNOP;
    TTI_SFPSETSGN(0, p_sfpu::LREG5, p_sfpu::LREG3, 0);
}

inline void mantissa_of_a_product()
{
    TTI_SFPMUL24(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG6, 0); // expect: bh=hazard:BH-MAD-SETFIELD
    TTI_SFPSETMAN(0, p_sfpu::LREG4, p_sfpu::LREG6, 0);
}

inline void read_through_vc()
{
    TTI_SFPMUL(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: bh=safe
    TTI_SFPSETSGN(1, p_sfpu::LREG3, p_sfpu::LREG5, 1);
}
