// arch: wh bh
// A multiply-add and the instruction in the next slot.
void out_of_sight();

inline void direct()
{
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG3, 0); // expect: wh=hazard:WH-MAD bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG4, 0);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG3, 0); // expect: wh=uncertain:WH-MAD bh=uncertain:BH-MAD
    out_of_sight();
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG4, 0);
}

inline void constant_destination_at_the_end()
{
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 9, 0); // expect: wh=safe bh=safe
}

inline void missed_by_the_scoreboard()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard:BH-MAD-IADD
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=conflict
    TTI_SFPIADD(0, p_sfpu::LREG3, p_sfpu::LREG3, 4);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard:BH-MAD-SHFT
    TTI_SFPSHFT(0, p_sfpu::LREG4, p_sfpu::LREG3, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=safe
    TTI_SFPSHFT(2, p_sfpu::LREG3, p_sfpu::LREG3, 1);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=hazard:BH-MAD-ANDOR
    TTI_SFPAND(p_sfpu::LREG3, p_sfpu::LREG4, p_sfpu::LREG5, 1); // expect: wh=hazard:ENC-MOD
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG0, 0); // expect: wh=hazard bh=hazard:BH-MAD-CONFIG
    TTI_SFPCONFIG(0, 12, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard:BH-MAD-SWAP
    TTI_SFPSWAP(0, p_sfpu::LREG3, p_sfpu::LREG4, 1);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard:BH-MAD-SHUFFLE
    TTI_SFPSHFT2(0, p_sfpu::LREG3, p_sfpu::LREG4, 3);
    TTI_SFPNOP;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard:BH-MAD-SHFT2
    TTI_SFPSHFT2(p_sfpu::LREG3, p_sfpu::LREG4, p_sfpu::LREG5, 5);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPSHFT2(p_sfpu::LREG3, p_sfpu::LREG4, p_sfpu::LREG5, 5);
}

inline void unknown_modifier(std::uint32_t mod)
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=uncertain:unresolved-operand bh=uncertain:unresolved-operand
    TT_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, mod);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=safe
    TT_SFPIADD(0, p_sfpu::LREG3, p_sfpu::LREG4, mod);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    TT_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG5, mod);
}

inline void masked_negative_immediates()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TTI_SFPSHFT(-4 & 0xfff, 0, p_sfpu::LREG3, 1);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TTI_SFPSHFT2(-13 & 0xfff, 0, p_sfpu::LREG5, 6);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    TTI_SFPSHFT2(-12 & 0xfff, 0, p_sfpu::LREG3, 6);
}

inline void overwritten_but_not_read()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    TTI_SFPLOADI(p_sfpu::LREG3, 0, 0);
}
