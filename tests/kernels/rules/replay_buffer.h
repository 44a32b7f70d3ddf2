// arch: wh bh
// The buffer wraps, a length of 0 means 32, and front-end words fill no slot.

inline void wraps()
{
    TTI_REPLAY(31, 2, 0, 1); // expect: wh=uncertain:REPLAY-WRAP bh=uncertain:REPLAY-WRAP
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TTI_REPLAY(0, 1, 0, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    TTI_REPLAY(31, 2, 0, 0); // expect: wh=uncertain:REPLAY-WRAP bh=uncertain:REPLAY-WRAP
}

inline void whole_buffer()
{
    TTI_REPLAY(0, 0, 0, 1);
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    for (int slot = 0; slot < 30; slot++) { TTI_SFPNOP; }
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TTI_REPLAY(0, 0, 0, 0);
    TTI_REPLAY(0, 0, 0, 0);
    TTI_SFPNOP;
}

inline void later_recording_overwrites_a_part()
{
    TTI_REPLAY(4, 3, 0, 1);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_REPLAY(5, 1, 0, 1); // expect: wh=hazard:REPLAY-CLOBBER bh=hazard:REPLAY-CLOBBER
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    TTI_REPLAY(4, 3, 0, 0);
}

inline void no_slot()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TTI_MOP_CFG(0);
    asm volatile("nop");
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
}
