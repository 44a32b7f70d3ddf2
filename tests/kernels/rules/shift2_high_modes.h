// arch: bh
// Blackhole runs SFPSHFT2 modes 7 to 15 as mode 5, which shifts VB.
inline void shift_a_product()
{
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG2, 0); // expect: bh=hazard:BH-MAD-SHFT2
    TTI_SFPSHFT2(p_sfpu::LREG2, p_sfpu::LREG3, p_sfpu::LREG4, 7);
}

inline void shift_a_product_padded()
{
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG2, 0); // expect: bh=safe
    TTI_SFPNOP;
    TTI_SFPSHFT2(p_sfpu::LREG2, p_sfpu::LREG3, p_sfpu::LREG4, 7);
}
