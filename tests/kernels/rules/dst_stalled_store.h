// arch: bh
// A store that waits for a multiply-add is overtaken by the FPU instruction directly behind it (ADDR_MOD_7 moves no counter).
inline void overtaken()
{
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::MATH | p_stall::SRCB_VLD);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG3, 0);
    TTI_SFPSTORE(p_sfpu::LREG3, 0, ADDR_MOD_7, 8); // expect: bh=hazard:BH-DST-STORE
    TTI_MOVD2B(0, 0, ADDR_MOD_7, p_movd2b::MOV_4_ROWS, 8);
}

inline void one_slot_between()
{
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::MATH | p_stall::SRCB_VLD);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG3, 0);
    TTI_SFPSTORE(p_sfpu::LREG3, 0, ADDR_MOD_7, 8); // expect: bh=safe
    TTI_NOP;
    TTI_MOVD2B(0, 0, ADDR_MOD_7, p_movd2b::MOV_4_ROWS, 8);
}

inline void store_does_not_wait()
{
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::MATH | p_stall::SRCB_VLD);
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LREG2, p_sfpu::LREG3, 0);
    TTI_SFPSTORE(p_sfpu::LREG4, 0, ADDR_MOD_7, 8); // expect: bh=safe
    TTI_MOVD2B(0, 0, ADDR_MOD_7, p_movd2b::MOV_4_ROWS, 8);
}
