// arch: qsr
// `last` flips the write bank after a load, and the read bank after a replay.

inline void two_banks()
{
    TTI_REPLAY(0, 1, 1, 0, 0, 1);
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    TTI_REPLAY(0, 1, 1, 0, 0, 1);
    TTI_SFPMOV(p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=hazard
    TTI_REPLAY(0, 1, 0, 0, 0, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=hazard
    TTI_REPLAY(0, 1, 1, 0, 0, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=safe
    TTI_REPLAY(0, 1, 1, 0, 0, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=hazard
    TTI_REPLAY(0, 1, 0, 0, 0, 0);
}

inline void one_bank_is_overwritten()
{
    TTI_REPLAY(0, 1, 0, 0, 0, 1);
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    TTI_REPLAY(0, 1, 0, 0, 0, 1);
    TTI_SFPMOV(p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=safe
    TTI_REPLAY(0, 1, 0, 0, 0, 0);
}
