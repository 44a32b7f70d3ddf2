// arch: wh bh
// A recording that asks for more instructions than its body has swallows the REPLAY that was meant to play it.
inline void negate_rows_miscounted()
{
    TTI_REPLAY(0, 4, 0, 1); // expect: wh=hazard:REPLAY-LONG bh=hazard:REPLAY-LONG
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
    TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_2, 0);
    TTI_REPLAY(0, 4, 0, 0);
    TTI_REPLAY(0, 4, 0, 0);
}

inline void negate_rows()
{
    TTI_REPLAY(0, 3, 0, 1); // expect: wh=safe bh=safe
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
    TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_2, 0);
    TTI_REPLAY(0, 3, 0, 0);
    TTI_REPLAY(0, 3, 0, 0);
}
