// arch: wh bh
// What may follow SFPSHFT2 with modifier 2, 3 or 4, and SFPSWAP.

inline void followers()
{
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: wh=hazard:WH-SHFT2-RAW bh=conflict:GCC-STATIC
    TTI_SFPSTORE(p_sfpu::LREG5, 0, ADDR_MOD_3, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 2); // expect: wh=hazard:WH-SHFT2-RAW bh=conflict
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 2); // expect: wh=conflict:GCC-STATIC bh=conflict
    TTI_SFPSTORE(p_sfpu::LREG5, 0, ADDR_MOD_3, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 2); // expect: wh=hazard:WH-SHFT2-WAW bh=conflict
    TTI_SFPLOADI(p_sfpu::LREG1, 0, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 2); // expect: wh=conflict bh=conflict
    TTI_SFPLOADI(p_sfpu::LREG0, 0, 0);
    TTI_SFPSHFT2(0, p_sfpu::LCONST_0, p_sfpu::LCONST_0, 3);
    TTI_SFPNOP;
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 4); // expect: wh=conflict bh=conflict
    TTI_SFPLOADI(p_sfpu::LREG5, 0, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 4); // expect: wh=hazard:WH-SHFT2-NEXT bh=conflict
    TTI_SFPNOT(0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, 9, 3); // expect: wh=hazard:WH-SHFT2-NEXT bh=conflict
    TTI_SFP_STOCH_RND(0, 0, 0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: wh=hazard:WH-SHFT2-NEXT bh=conflict
    TTI_SFPSHFT2(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 5);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: wh=conflict bh=conflict
    TTI_SFPSETCC(0, p_sfpu::LREG0, 0, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: wh=conflict bh=conflict
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: wh=conflict bh=conflict
    TTI_NOP;
    TTI_SFPNOT(0, p_sfpu::LREG5, p_sfpu::LREG1, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPNOT(0, p_sfpu::LREG5, p_sfpu::LREG1, 0);
}

inline void one_cycle_forms()
{
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 1); // expect: wh=safe bh=safe
    TTI_SFPNOT(0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_SFPSHFT2(p_sfpu::LREG3, p_sfpu::LREG4, p_sfpu::LREG5, 5); // expect: wh=safe bh=safe
    TTI_SFPNOT(0, p_sfpu::LREG5, p_sfpu::LREG1, 0);
}

inline void swap_always_stalls()
{
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1); // expect: wh=safe bh=safe
    TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_3, 0);
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1); // expect: wh=safe bh=safe
}

inline void ends_on_a_shuffle()
{
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: wh=uncertain:no-caller bh=safe
}

inline void swap_moves_its_index_registers()
{
    TTI_SFPCONFIG(4, 15, 1);
    TTI_SFPNOP;
    TTI_SFPMUL(p_sfpu::LREG2, p_sfpu::LREG3, p_sfpu::LCONST_0, p_sfpu::LREG5, 0); // expect: wh=hazard bh=uncertain:undocumented
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
    TTI_SFPMUL(p_sfpu::LREG2, p_sfpu::LREG3, p_sfpu::LCONST_0, p_sfpu::LREG6, 0); // expect: wh=safe bh=safe
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
    TTI_SFPCONFIG(0, 15, 1);
    TTI_SFPNOP;
    TTI_SFPMUL(p_sfpu::LREG2, p_sfpu::LREG3, p_sfpu::LCONST_0, p_sfpu::LREG5, 0); // expect: wh=safe bh=safe
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
}
