// arch: qsr
// The compiler has no pattern for SFPSHFT2 mode 5, so its silence does not show that Quasar stalls for it.
inline void shift_a_product()
{
    TTI_SFPMUL24(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG4, 0); // expect: qsr=uncertain:QSR-MAD-NO-PATTERN
    TTI_SFPSHFT2(0, p_sfpu::LREG3, p_sfpu::LREG4, 5);
}

inline void shift_a_product_padded()
{
    TTI_SFPMUL24(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG4, 0); // expect: qsr=safe
    TTI_SFPNOP(0, 0, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG3, p_sfpu::LREG4, 5);
}

inline void shift_something_else()
{
    TTI_SFPMUL24(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG6, 0); // expect: qsr=safe
    TTI_SFPSHFT2(0, p_sfpu::LREG3, p_sfpu::LREG4, 5);
}
