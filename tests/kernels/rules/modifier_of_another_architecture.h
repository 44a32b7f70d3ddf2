// arch: wh bh
// These modifiers fit their fields on Wormhole, but only Blackhole gives them a meaning.
inline void one_minus_the_square()
{
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_1, p_sfpu::LREG1, 1); // expect: wh=hazard:ENC-MOD bh=safe
    TTI_SFPNOP;
}

inline void one_minus_the_square_anywhere()
{
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG2, 1); // expect: wh=safe bh=safe
    TTI_SFPMAD(p_sfpu::LREG2, p_sfpu::LREG0, p_sfpu::LCONST_1, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
}

inline void shift_and_mask_into_other_registers()
{
    TTI_SFPSHFT(4, p_sfpu::LREG3, p_sfpu::LREG4, 5); // expect: wh=hazard:ENC-MOD bh=safe
    TTI_SFPAND(p_sfpu::LREG3, p_sfpu::LREG4, p_sfpu::LREG5, 1); // expect: wh=hazard:ENC-MOD bh=safe
}

inline void shift_and_mask_in_place()
{
    TTI_SFPSHFT(4, 0, p_sfpu::LREG4, 1); // expect: wh=safe bh=safe
    TTI_SFPAND(0, p_sfpu::LREG3, p_sfpu::LREG4, 0); // expect: wh=safe bh=safe
}

inline void halve_a_signed_value()
{
#ifdef ARCH_BLACKHOLE
    TTI_SFPSHFT(0xfff, 0, p_sfpu::LREG4, 3); // expect: bh=safe
#else
    TTI_SFPSHFT(0xfff, 0, p_sfpu::LREG4, 1); // expect: wh=safe
#endif
}
