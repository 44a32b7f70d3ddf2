// arch: wh bh
// General-purpose registers that are filled in the background.

inline void configuration_read()
{
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::PACK);
    TTI_RDCFG(8, 0); // expect: wh=safe bh=hazard:GPR-RDCFG
    TTI_WRCFG(8, 0, PCK_EDGE_OFFSET_SEC0_mask_ADDR32);
    TTI_RDCFG(8, 0); // expect: wh=safe bh=hazard:GPR-RDCFG
    TTI_WRCFG(10, 1, PCK_EDGE_OFFSET_SEC0_mask_ADDR32);
    TTI_NOP;
    TTI_NOP;
    TTI_RDCFG(8, 0); // expect: wh=safe bh=uncertain:undocumented
    TTI_NOP;
    TTI_ADDDMAREG(0, 9, 8, 10);
    TTI_RDCFG(8, 0); // expect: wh=safe bh=safe
    TTI_ADDDMAREG(1, 9, 8, 10);
    TTI_NOP;
    TTI_RDCFG(8, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, 0x1000);
    TTI_WRCFG(8, 0, PCK_EDGE_OFFSET_SEC0_mask_ADDR32);
    TTI_NOP;
    TTI_NOP;
}

inline void loads()
{
    TTI_LOADIND(1, 0, 0, 8, 4); // expect: wh=hazard:GPR-LOAD bh=hazard:GPR-LOAD
    TTI_ADDDMAREG(0, 9, 8, 10);
    TTI_LOADIND(0, 0, 0, 8, 4); // expect: wh=hazard:GPR-LOAD bh=hazard:GPR-LOAD
    TTI_STOREREG(11, 0);
    TTI_LOADREG(8, 0); // expect: wh=hazard:GPR-LOAD bh=hazard:GPR-LOAD
    TTI_DMANOP;
    TTI_DMANOP;
    TTI_DMANOP;
    TTI_DMANOP;
    TTI_DMANOP;
    TTI_DMANOP;
    TTI_DMANOP;
    TTI_STOREREG(8, 0);
    TTI_ATINCGET(0, 31, 0, 8, 4); // expect: wh=hazard:GPR-LOAD bh=hazard:GPR-LOAD
    TTI_REG2FLOP(1, 0, 0, 0, 0, 8);
    TTI_LOADREG(8, 0); // expect: wh=hazard:GPR-LOAD bh=hazard:GPR-LOAD
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::THCON);
    TTI_STOREREG(8, 0);
    TTI_LOADREG(8, 0); // expect: wh=hazard:GPR-LOAD bh=hazard:GPR-LOAD
    TTI_STALLWAIT(p_stall::STALL_THCON, p_stall::MATH);
    TTI_STOREREG(8, 0);
    TTI_LOADREG(8, 0); // expect: wh=hazard:GPR-LOAD bh=hazard:GPR-LOAD
    TTI_FLUSHDMA(2);
    TTI_STOREREG(8, 0);
    TTI_LOADREG(8, 0); // expect: wh=safe bh=safe
    TTI_FLUSHDMA(1);
    TTI_STOREREG(8, 0);
    TTI_LOADREG(8, 0); // expect: wh=safe bh=safe
    TTI_FLUSHDMA(0);
    TTI_STOREREG(8, 0);
    TTI_LOADREG(8, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_THCON, p_stall::THCON);
    TTI_STOREREG(8, 0);
    TTI_LOADREG(8, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_TDMA, 0);
    TTI_STOREREG(8, 0);
    TTI_LOADIND(1, 0, 0, 8, 4); // expect: wh=safe bh=safe
    TTI_STOREREG(11, 0);
    TTI_FLUSHDMA(0);
}

inline void operand_may_be_a_constant(std::uint32_t is_constant)
{
    TTI_LOADREG(8, 0); // expect: wh=uncertain:unresolved-operand bh=uncertain:unresolved-operand
    TT_ADDDMAREG(is_constant, 9, 8, 10);
    TTI_FLUSHDMA(0);
}

inline void scalar_unit_holds_the_thread()
{
    TTI_SETDMAREG(0, 1, 0, 16); // expect: wh=safe bh=safe
    TTI_ADDDMAREG(0, 9, 8, 10);
    TTI_STOREREG(9, 0);
}
