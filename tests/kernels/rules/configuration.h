// arch: wh bh
// Backend configuration words and their users.
constexpr std::uint32_t BASE = THCON_SEC0_REG3_Base_address_ADDR32, FORMAT = ALU_FORMAT_SPEC_REG0_SrcA_ADDR32;

inline void unpacker()
{
    TTI_WRCFG(4, 0, BASE); // expect: wh=hazard:CFG-WRCFG-UNPACK bh=hazard:CFG-WRCFG
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_WRCFG(4, 0, BASE); // expect: wh=hazard:CFG-WRCFG-UNPACK bh=safe
    TTI_DMANOP;
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_WRCFG(4, 0, BASE); // expect: wh=safe bh=safe
    TTI_ADDDMAREG(0, 8, 9, 10);
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_WRCFG(4, 0, BASE); // expect: wh=safe bh=safe
    TTI_UNPACR(SrcB, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_WRCFG(4, 0, BASE); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_UNPACK, p_stall::THCON);
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_WRCFG(4, 0, BASE); // expect: wh=hazard bh=safe
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::THCON);
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_WRCFG(4, 0, THCON_SEC1_REG3_Base_address_ADDR32); // expect: wh=hazard bh=hazard
    TTI_UNPACR(SrcB, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_WRCFG(4, 0, THCON_SEC0_REG7_Offset_address_ADDR32); // expect: wh=uncertain:unresolved-resource bh=uncertain:unresolved-resource
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); // expect: wh=uncertain:CFG-BUSY bh=uncertain:CFG-BUSY
    TTI_NOP;
    TTI_WRCFG(4, 0, UNP0_ADDR_CTRL_ZW_REG_1_Zstride_ADDR32); // expect: wh=hazard:CFG-WRCFG bh=hazard:CFG-WRCFG
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); // expect: wh=uncertain:CFG-BUSY bh=uncertain:CFG-BUSY
    TTI_WRCFG(4, 0, UNP0_ADDR_CTRL_ZW_REG_1_Zstride_ADDR32); // expect: wh=safe bh=safe
    TTI_NOP;
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); // expect: wh=uncertain:CFG-BUSY bh=uncertain:CFG-BUSY
    TTI_WRCFG(4, 1, THCON_SEC0_REG0_TileDescriptor_ADDR32); // expect: wh=hazard bh=hazard
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}

inline void other_users()
{
    TTI_WRCFG(4, 0, FORMAT); // expect: wh=hazard:CFG-WRCFG bh=hazard:CFG-WRCFG
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0);
    TTI_STALLWAIT(0x1ff, p_stall::MATH);
    TTI_WRCFG(4, 0, FORMAT); // expect: wh=safe bh=safe
    TTI_NOP;
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0);
    TTI_STALLWAIT(0x1ff, p_stall::MATH);
    TTI_WRCFG(4, 0, FORMAT); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_WRCFG(4, 0, FORMAT); // expect: wh=safe bh=safe
    TTI_SFPLOAD(p_sfpu::LREG0, 3, ADDR_MOD_3, 0);
    TTI_WRCFG(4, 0, FORMAT); // expect: wh=safe bh=safe
    TTI_RDCFG(5, FORMAT);
    TTI_STALLWAIT(0x1ff, 0x1000);
}

inline void word_chosen_at_run_time(std::uint32_t word)
{
    TT_WRCFG(4, 0, word); // expect: wh=uncertain:unresolved-resource bh=uncertain:unresolved-resource
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_NOP;
}

inline void one_cycle_writes()
{
    TTI_RMWCIB0(0xff, 1, BASE); // expect: wh=safe bh=safe
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_SETC16(UNPACK_MISC_CFG_CfgContextOffset_0_ADDR32, 0); // expect: wh=safe bh=safe
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}

inline void state_switch()
{
    TTI_SETC16(CFG_STATE_ID_StateID_ADDR32, 1); // expect: wh=safe bh=hazard:CFG-STATEID
    TTI_NOP;
    TTI_NOP;
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_SETC16(CFG_STATE_ID_StateID_ADDR32, 1); // expect: wh=safe bh=safe
    TTI_NOP;
    TTI_NOP;
    TTI_NOP;
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TT_SETC16(CFG_STATE_ID_StateID_ADDR32, 1); // expect: wh=safe bh=safe
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}
