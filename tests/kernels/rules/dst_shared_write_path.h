// arch: bh
// An unpack into Dst and an FPU write share one path, so they may not overlap in either order, whatever their rows.
inline void unpack_into_dst()
{
    TTI_RMWCIB1(0x08, 0x08, THCON_SEC0_REG2_Unpack_If_Sel_ADDR32);
}

inline void settle()
{
    TTI_NOP;
    TTI_NOP;
    TTI_NOP;
}

inline void unpack_then_move()
{
    unpack_into_dst();
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=hazard:BH-DST-PATH
    TTI_MOVB2D(0, 0, ADDR_MOD_7, 0, 512);
    settle();
}

inline void unpack_wait_then_move()
{
    unpack_into_dst();
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=safe
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::UNPACK0);
    TTI_MOVB2D(0, 0, ADDR_MOD_7, 0, 512);
    settle();
}

inline void multiply_then_unpack()
{
    unpack_into_dst();
    TTI_MVMUL(0, 0, ADDR_MOD_7, 512); // expect: bh=hazard:BH-DST-PATH
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1);
    settle();
}

inline void multiply_wait_then_unpack()
{
    unpack_into_dst();
    TTI_MVMUL(0, 0, ADDR_MOD_7, 512); // expect: bh=safe
    TTI_STALLWAIT(p_stall::STALL_UNPACK, p_stall::MATH);
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1);
    settle();
}
