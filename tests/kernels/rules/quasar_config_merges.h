// arch: qsr
// Every even mode of SFPCONFIG reads LReg0, although the compiler only ever prints mode 0. The odd ones read no register.
inline void set_computed_bits()
{
    TTI_SFPMAD(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG0, 0); // expect: qsr=hazard:QSR-MAD-CONFIG
    TTI_SFPCONFIG(0, 15, 2);
    TTI_SFPNOP(0, 0, 0);
}

inline void set_computed_bits_padded()
{
    TTI_SFPMAD(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG0, 0); // expect: qsr=safe
    TTI_SFPNOP(0, 0, 0);
    TTI_SFPCONFIG(0, 15, 2);
    TTI_SFPNOP(0, 0, 0);
}

inline void set_fixed_bits()
{
    TTI_SFPMAD(p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LCONST_0, p_sfpu::LREG0, 0); // expect: qsr=safe
    TTI_SFPCONFIG(0x4, 15, 3);
    TTI_SFPNOP(0, 0, 0);
}
