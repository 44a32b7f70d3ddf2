// arch: wh bh
// Operands that go through LReg7.

inline void unknown_destination()
{
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=uncertain:WH-MAD-IND bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG4, 0);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=hazard:WH-MAD-IND bh=safe
    TTI_SFPTRANSP(0, 0, 0, 0);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=uncertain bh=uncertain
    TTI_SFPSWAP(0, p_sfpu::LREG3, p_sfpu::LREG4, 1);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=uncertain bh=safe
    TTI_SFPIADD(0, p_sfpu::LREG3, p_sfpu::LREG4, 4);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LCONST_0, p_sfpu::LREG4, 0);
}

inline void same_unknown_on_both_sides()
{
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=hazard bh=safe
    TTI_SFPMAD(0, p_sfpu::LCONST_0, p_sfpu::LCONST_0, p_sfpu::LREG4, 4); // expect: wh=safe bh=safe
    TTI_SFPNOP;
}

inline void known_destination()
{
    TTI_SFPLOADI(p_sfpu::LREG7, 2, 3);
    TTI_SFPMULI(0x3f00, p_sfpu::LREG0, 8); // expect: wh=hazard bh=hazard
    TTI_SFPSWAP(0, p_sfpu::LREG3, p_sfpu::LREG4, 1);
    TTI_SFPMULI(0x3f00, p_sfpu::LREG0, 8); // expect: wh=safe bh=safe
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG4, 1);
    TTI_SFPLUT(p_sfpu::LREG0, 8, 0); // expect: wh=hazard bh=safe
    TTI_SFPSTORE(p_sfpu::LREG3, 0, ADDR_MOD_3, 0);
    TTI_SFPLOADI(p_sfpu::LREG7, 2, 9);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG3, 8); // expect: wh=safe bh=safe
    TTI_SFPTRANSP(0, 0, 0, 0);
}

inline void selector_is_lost()
{
    TTI_SFPLOADI(p_sfpu::LREG7, 2, 3);
    TTI_SFPLOAD(p_sfpu::LREG7, 0, ADDR_MOD_3, 0);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=uncertain bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG2, p_sfpu::LREG4, 0);
}

inline void selector_set_in_some_lanes()
{
    TTI_SFPLOADI(p_sfpu::LREG7, 2, 3);
    TTI_SFPSETCC(0, p_sfpu::LREG0, 0, 0);
    TTI_SFPLOADI(p_sfpu::LREG7, 2, 4);
    TTI_SFPENCC(0, 0, 0, 0);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=uncertain bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG5, 0);
}

inline void source()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG7, 0); // expect: wh=hazard:WH-MAD-IND-SRC bh=safe
    TTI_SFPMAD(0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG4, 4);
    TTI_SFPNOP;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=uncertain:WH-MAD-IND-SRC bh=safe
    TTI_SFPMAD(0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG4, 4);
    TTI_SFPNOP;
    TTI_SFPLOADI(p_sfpu::LREG7, 2, 3);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard:WH-MAD-IND-SRC bh=safe
    TTI_SFPMAD(0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG4, 4);
    TTI_SFPNOP;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG5, 0); // expect: wh=safe bh=safe
    TTI_SFPMAD(p_sfpu::LREG5, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG4, 4);
    TTI_SFPNOP;
}

inline void table_lookup_reads_the_selector()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG7, 0); // expect: wh=hazard bh=hazard:BH-LUT-IND-SRC
    TTI_SFPLUTFP32(p_sfpu::LREG4, 10);
    TTI_SFPNOP;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG7, 0); // expect: wh=hazard bh=safe
    TTI_SFPLUT(p_sfpu::LREG4, 8, 0);
    TTI_SFPNOP;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG7, 0); // expect: wh=safe bh=safe
    TTI_SFPLUTFP32(p_sfpu::LREG4, 2);
    TTI_SFPNOP;
}

inline void table_lookup_writes_through_the_selector()
{
    TTI_SFPLOADI(p_sfpu::LREG7, 2, 5);
    TTI_SFPLUTFP32(p_sfpu::LREG4, 10); // expect: wh=hazard bh=hazard:BH-LUT-IND
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    TTI_SFPLUTFP32(p_sfpu::LREG5, 10); // expect: wh=hazard bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    TTI_SFPLUTFP32(p_sfpu::LREG4, 10); // expect: wh=hazard bh=hazard:BH-LUT-IND
    TTI_SFPMAD(p_sfpu::LREG5, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8);
    TTI_SFPNOP;
    TTI_SFPLUTFP32(p_sfpu::LREG4, 10); // expect: wh=hazard bh=safe
    TTI_SFPMAD(0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG6, 4);
    TTI_SFPNOP;
    TTI_SFPLUTFP32(p_sfpu::LREG4, 10); // expect: wh=hazard bh=safe
    TTI_SFPXOR(0, p_sfpu::LREG4, p_sfpu::LREG5, 0);
    TTI_SFPLUTFP32(p_sfpu::LREG4, 10); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG4, p_sfpu::LREG6, 0);
}

inline void select_third()
{
    TTI_SFPLOADI(p_sfpu::LREG7, 2, 3);
}

inline void selector_set_by_a_helper()
{
    select_third();
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=hazard bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG5, 0);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, 0, 8); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG2, p_sfpu::LREG5, 0);
}
