// arch: bh
// ZEROACC marks rows undefined without writing zeros, so SFPLOAD may not read them (ADDR_MOD_7 moves no counter).
inline void load_cleared_row()
{
    TTI_ZEROACC(p_zeroacc::CLR_ALL, 0, 0, ADDR_MOD_7, 0); // expect: bh=hazard:BH-DST-UNDEF
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::MATH);
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_7, 0);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 64);
}

inline void load_written_row()
{
    TTI_ZEROACC(p_zeroacc::CLR_ALL, 0, 0, ADDR_MOD_7, 0); // expect: bh=safe
    TTI_MOVA2D(0, 0, ADDR_MOD_7, p_mova2d::MOV_8_ROWS, 0);
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::MATH);
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_7, 0);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 64);
}
