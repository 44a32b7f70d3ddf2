// arch: bh
// A macro takes its half of Dst before an earlier unpack has written it, and its store may then collide with that write.
inline void prepare()
{
    TTI_RMWCIB1(0x08, 0x08, THCON_SEC0_REG2_Unpack_If_Sel_ADDR32); // unpack into Dst
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_LOWER, 0);
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_UPPER, ((1 << 3) + 3) << 8);
    TTI_SFPCONFIG(0, 4, 0);
    TTI_SFPCONFIG(0x0f0, 8, 1);
    TTI_SFPNOP;
}

inline void rewrite_row()
{
    TTI_SFPLOADMACRO(p_sfpu::LREG1, 0, ADDR_MOD_7, 0);
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPNOP;
}

inline void macro_at_once()
{
    prepare();
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=uncertain:BH-DST-UNPACK
    rewrite_row();
}

inline void macro_after_the_unpack()
{
    prepare();
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=safe
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::UNPACK0);
    rewrite_row();
}
