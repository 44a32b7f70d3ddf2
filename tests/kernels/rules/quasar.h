// arch: qsr
// Quasar has no ISA pages: the compiler decides, and comments raise doubts.
void out_of_sight();

inline void errata()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=hazard:QSR-MAD-IADD
    TTI_SFPIADD(0, p_sfpu::LREG3, p_sfpu::LREG4, 4);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=hazard:QSR-MAD-SHFT
    TTI_SFPSHFT(0, p_sfpu::LREG4, p_sfpu::LREG3, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG0, 0); // expect: qsr=hazard:QSR-MAD-CONFIG
    TTI_SFPCONFIG(0, 11, 0);
    TTI_NOP;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=hazard:QSR-MAD-SWAP
    TTI_SFPSWAP(0, p_sfpu::LREG3, p_sfpu::LREG4, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=hazard:QSR-MAD-SHUFFLE
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 0);
    TTI_SFPMUL24(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG3, 0); // expect: qsr=hazard:QSR-MAD-NONLINEAR
    TTI_SFPNONLINEAR(p_sfpu::LREG3, p_sfpu::LREG4, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=uncertain:QSR-MAD
    out_of_sight();
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: qsr=safe
    TTI_SFPNOP(0, 0, 0);
    TTI_SFPNONLINEAR(p_sfpu::LREG3, p_sfpu::LREG4, 4);
    TTI_SFPMOV(p_sfpu::LREG4, p_sfpu::LREG5, 0);
}

inline void shuffle()
{
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: qsr=hazard:QSR-SHUFFLE
    TTI_SFPMOV(p_sfpu::LREG5, p_sfpu::LREG6, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: qsr=uncertain:undocumented
    TTI_SFPMOV(p_sfpu::LREG0, p_sfpu::LREG6, 0);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, p_sfpu::LREG5, 3); // expect: qsr=safe
    TTI_SFPNOP(0, 0, 0);
    TTI_SFPMOV(p_sfpu::LREG5, p_sfpu::LREG6, 0);
}

inline void store_then_load(std::uint32_t row, std::uint32_t other)
{
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 0, 4); // expect: qsr=hazard:QSR-STORE-LOAD
    TTI_SFPLOAD(p_sfpu::LREG1, 0, ADDR_MOD_7, 0, 4);
    TT_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 0, row); // expect: qsr=hazard:QSR-STORE-LOAD
    TT_SFPLOAD(p_sfpu::LREG1, 0, ADDR_MOD_7, 0, row);
    TT_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 0, row); // expect: qsr=uncertain:unresolved-resource
    TT_SFPLOAD(p_sfpu::LREG1, 0, ADDR_MOD_7, 0, other);
    TT_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 0, row); // expect: qsr=safe
    TT_SFPLOAD(p_sfpu::LREG1, 0, ADDR_MOD_7, 0, row + 2);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_6, 0, 4); // expect: qsr=uncertain:unresolved-resource
    TTI_SFPLOAD(p_sfpu::LREG1, 0, ADDR_MOD_7, 0, 4);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 0, 4); // expect: qsr=safe
    TTI_SFPLOAD(p_sfpu::LREG1, 0, ADDR_MOD_7, 0, 0x404);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 0, 4); // expect: qsr=safe
    TTI_NOP;
    TTI_SFPLOAD(p_sfpu::LREG1, 0, ADDR_MOD_7, 0, 4);
}

inline void comments_alone()
{
    TTI_SFPCONFIG(0, 11, 0); // expect: qsr=uncertain:QSR-CONFIG
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
    TTI_NOP;
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1); // expect: qsr=uncertain:QSR-SWAP-STORE
    TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_7, 0, 0);
    TTI_SFPSWAP(0, p_sfpu::LREG0, p_sfpu::LREG1, 1); // expect: qsr=safe
    TTI_SFPSTORE(p_sfpu::LREG2, 0, ADDR_MOD_7, 0, 0);
    TTI_SFPCONFIG(0, 11, 0); // expect: qsr=safe
    TTI_SFPNOP(0, 0, 0);
    TTI_SFPMOV(p_sfpu::LREG0, p_sfpu::LREG1, 0);
}

inline void macro_timing_is_undocumented()
{
    TTI_SFPLOADMACRO(0, 1, 0, ADDR_MOD_7, 0, 0, 0); // expect: qsr=uncertain:LM-SCHEDULE
}

inline void shift_and_mask()
{
    TTI_CFGSHIFTMASK(THCON_UNPACKER0_REG0_OUT_DATA_FORMAT_ADDR32, 1, 3, 31, 0, 0); // expect: qsr=uncertain:CFG-SHIFTMASK
    TTI_UNPACR0_TILE(0, 0, 0, 1);
    TTI_CFGSHIFTMASK_BUT_ALIAS_BIT_8_OF_CFG_REG_ADDR_WITH_LSB_OF_OPCODE(0, 1, 3, 31, 0, 0); // expect: qsr=uncertain:CFG-SHIFTMASK
    TTI_UNPACR0_TILE(0, 0, 0, 1);
    TTI_CFGSHIFTMASK(THCON_UNPACKER0_REG0_OUT_DATA_FORMAT_ADDR32, 1, 3, 31, 0, 0); // expect: qsr=safe
    TTI_NOP;
    TTI_UNPACR0_TILE(0, 0, 0, 1);
}
