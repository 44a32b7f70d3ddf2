// arch: wh bh
// Nothing is known of the slots after a macro whose configuration is out of sight.

inline void within_reach()
{
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:macro-config bh=uncertain:macro-config
    TTI_SFPMUL(p_sfpu::LREG5, p_sfpu::LREG5, p_sfpu::LCONST_0, p_sfpu::LREG6, 0); // expect: wh=uncertain:macro-config bh=uncertain:macro-config
    TTI_SFPNOP;
    for (int slot = 0; slot < 7; slot++) { TTI_SFPNOP; }
    TTI_SFPMUL(p_sfpu::LREG5, p_sfpu::LREG5, p_sfpu::LCONST_0, p_sfpu::LREG6, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
}

inline void after_a_drain()
{
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:macro-config bh=uncertain:macro-config
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::WAIT_SFPU);
    TTI_SFPMUL(p_sfpu::LREG5, p_sfpu::LREG5, p_sfpu::LCONST_0, p_sfpu::LREG6, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
}
