// arch: wh bh
// Measured on Blackhole: an SFPLOADI that keeps half of a multiply-add's result is not stalled. A whole load is harmless.
inline void tag_the_low_half()
{
    TTI_SFPMAD(p_sfpu::LREG4, p_sfpu::LREG5, p_sfpu::LREG6, p_sfpu::LREG1, 0); // expect: wh=hazard bh=hazard:BH-MAD-HALF
    TTI_SFPLOADI(p_sfpu::LREG1, sfpi::SFPLOADI_MOD0_LOWER, 0x0007);
    TTI_SFPMAD(p_sfpu::LREG4, p_sfpu::LREG5, p_sfpu::LREG6, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPLOADI(p_sfpu::LREG1, sfpi::SFPLOADI_MOD0_LOWER, 0x0007);
    TTI_SFPMAD(p_sfpu::LREG4, p_sfpu::LREG5, p_sfpu::LREG6, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe
    TTI_SFPLOADI(p_sfpu::LREG1, sfpi::SFPLOADI_MOD0_FLOATB, 0x4000);
}
