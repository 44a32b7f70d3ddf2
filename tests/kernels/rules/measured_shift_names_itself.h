// arch: bh
// Measured on Blackhole: an immediate SFPSHFT stalls when its VC and VD fields both name the result.
inline void times_eight()
{
    TTI_SFPMUL24(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG0, 0); // expect: bh=safe
    TTI_SFPSHFT(3, p_sfpu::LREG0, p_sfpu::LREG0, 1);
}

inline void times_eight_with_vc_left_at_zero()
{
    TTI_SFPMUL24(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG5, 0); // expect: bh=hazard:BH-MAD-SHFT
    TTI_SFPSHFT(3, 0, p_sfpu::LREG5, 1);
}
