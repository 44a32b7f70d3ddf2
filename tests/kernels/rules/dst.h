// arch: wh bh
// SFPLOAD after an FPU write of Dst. ADDR_MOD_3 moves no counter.

inline void writers()
{
    TTI_DOTPV(0, 0, 0, ADDR_MOD_3, 8); // expect: wh=hazard:DST-FPU-LOAD bh=hazard:DST-FPU-LOAD
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 8);
    TTI_GAPOOL(0, 0, ADDR_MOD_3, 0, 8); // expect: wh=hazard:DST-FPU-LOAD bh=hazard:DST-FPU-LOAD
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 8);
    TTI_GMPOOL(0, 0, ADDR_MOD_3, 0, 8); // expect: wh=hazard:DST-FPU-LOAD bh=hazard:DST-FPU-LOAD
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 10);
    TTI_ELWSUB(0, 0, 0, ADDR_MOD_3, 8); // expect: wh=hazard:DST-FPU-LOAD bh=hazard:DST-FPU-LOAD
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 12);
    TTI_MOVB2D(0, 0, ADDR_MOD_3, p_movb2d::MOV_4_ROWS, 8); // expect: wh=hazard:DST-FPU-LOAD bh=hazard:DST-FPU-LOAD
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 8);
    TTI_MOVB2D(0, 0, ADDR_MOD_3, p_movb2d::MOV_8_ROW_BRCST, 8); // expect: wh=hazard:DST-FPU-LOAD bh=hazard:DST-FPU-LOAD
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 12);
    TTI_MOVDBGA2D(0, 0, ADDR_MOD_3, p_mova2d::MOV_8_ROWS, 8); // expect: wh=hazard:DST-FPU-LOAD bh=hazard:DST-FPU-LOAD
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 12);
    TTI_MOVD2A(0, 0, ADDR_MOD_3, 0, 8); // expect: wh=safe bh=safe
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 8);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_3, 8); // expect: wh=safe bh=safe
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 8);
}

inline void rows_that_may_differ(std::uint32_t row)
{
    TT_ELWADD(0, 0, 0, ADDR_MOD_3, row); // expect: wh=hazard bh=hazard
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, row);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:unresolved-resource bh=uncertain:unresolved-resource
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 64);
    TTI_NOP;
    TTI_NOP;
    TTI_ELWADD(0, 0, 0, ADDR_MOD_0, 0); // expect: wh=uncertain:unresolved-resource bh=uncertain:unresolved-resource
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_NOP;
    TTI_NOP;
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:unresolved-resource bh=uncertain:unresolved-resource
    TTI_INCRWC(0, 8, 0, 0);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_NOP;
}

inline void second_load_is_the_one()
{
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=hazard bh=hazard
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 64);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
}

inline void each_writer_has_its_own_distance()
{
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=hazard bh=hazard
    TTI_MOVA2D(0, 0, ADDR_MOD_3, 0, 0); // expect: wh=hazard bh=hazard
    TTI_NOP;
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
}

inline void slots()
{
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_ADDDMAREG(0, 9, 8, 10);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=hazard bh=hazard
    TTI_SETDMAREG(0, 1, 0, 16);
    TTI_DMANOP;
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_FLUSHDMA(0);
    TTI_NOP;
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::THCON);
    TTI_SFPNOP;
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=hazard bh=hazard
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::THCON);
    TTI_NOP;
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_NOP;
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::THCON);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
}

inline void drains(std::uint32_t conditions)
{
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_SFPU + p_stall::STALL_CFG, p_stall::MATH + p_stall::THCON);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=hazard bh=hazard
    TTI_STALLWAIT(0, p_stall::MATH);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=hazard bh=hazard
    TTI_STALLWAIT(p_stall::STALL_SFPU, 0);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::MATH);
    TTI_MOVD2A(0, 0, ADDR_MOD_3, 0, 8);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:unresolved-operand bh=uncertain:unresolved-operand
    TT_STALLWAIT(p_stall::STALL_SFPU, conditions);
    TT_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_NOP;
}

inline void macro_loads_too()
{
    TTI_SFPCONFIG(0, 4, 1);
    TTI_SFPNOP;
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=hazard:DST-FPU-LOAD bh=hazard:DST-FPU-LOAD
    TTI_SFPLOADMACRO(0, 0, ADDR_MOD_3, 0);
}

inline void fpu_readers_are_stalled()
{
    TTI_MVMUL(0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=uncertain:DST-READ
    TTI_MOVD2B(0, 0, ADDR_MOD_3, 0, 0);
    TTI_NOP;
    TTI_NOP;
    TTI_MVMUL(0, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::MATH);
    TTI_MOVD2B(0, 0, ADDR_MOD_3, 0, 0);
    TTI_MOVA2D(0, 0, ADDR_MOD_3, 0, 0); // expect: wh=safe bh=safe
    TTI_MOVD2A(0, 0, ADDR_MOD_3, 0, 0);
    TTI_NOP;
    TTI_NOP;
}
