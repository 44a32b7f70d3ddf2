// arch: wh bh
// MOVD2B holds the move behind it at issue. On Wormhole that move then takes the SrcA format that is written after it.
inline void format_during_the_hold()
{
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::MATH | p_stall::SRCB_VLD);
    TTI_MOVD2B(0, 16, ADDR_MOD_3, 0, 0);
    TTI_MOVB2D(0, 16, ADDR_MOD_3, 0, 32); // expect: wh=hazard:WH-CFG-HELD bh=safe
    TTI_RMWCIB2(0x1e, 0x08, ALU_FORMAT_SPEC_REG0_SrcA_ADDR32);
    TTI_NOP;
    TTI_NOP;
}

inline void format_after_a_drain()
{
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::MATH | p_stall::SRCB_VLD);
    TTI_MOVD2B(0, 16, ADDR_MOD_3, 0, 0);
    TTI_MOVB2D(0, 16, ADDR_MOD_3, 0, 32); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::MATH | p_stall::WAIT_SFPU);
    TTI_RMWCIB2(0x1e, 0x08, ALU_FORMAT_SPEC_REG0_SrcA_ADDR32);
    TTI_NOP;
    TTI_NOP;
}

inline void nothing_is_held()
{
    TTI_MOVB2D(0, 16, ADDR_MOD_3, 0, 32);
    TTI_MOVB2D(0, 17, ADDR_MOD_3, 0, 33); // expect: wh=safe bh=safe
    TTI_RMWCIB2(0x1e, 0x08, ALU_FORMAT_SPEC_REG0_SrcA_ADDR32);
    TTI_NOP;
    TTI_NOP;
}
