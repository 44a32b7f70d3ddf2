// arch: wh bh
// Macro 0's store needs the old LReg16 one slot after macro 1's multiply-add starts. A bubble lets the new value land first.
template <std::uint32_t TO_LREG16>
inline void program_macros()
{
    TTI_SFPABS(0, p_sfpu::LREG0, 12, 1);
    TTI_SFPMAD(p_sfpu::LREG4, p_sfpu::LREG0, p_sfpu::LREG5, 13, 0);
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_LOWER, 0x40 + 4);                      // magnitude into LReg16
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_UPPER, (0x40 + (3 << 3) + 3) << 8);    // stored three slots later
    TTI_SFPCONFIG(0, 4, 0);
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_LOWER, (0x80 + TO_LREG16 + (1 << 3) + 5) << 8);
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_UPPER, (TO_LREG16 + (3 << 3) + 3) << 8);
    TTI_SFPCONFIG(0, 5, 0);
    TTI_SFPCONFIG(0xff0, 8, 1); // delays count instructions
    TTI_SFPNOP;
}

inline void drain()
{
    for (int slot = 0; slot < 5; slot++)
    {
        TTI_SFPNOP;
    }
}

inline void sharing_lreg16()
{
    program_macros<0x40>();
    TTI_SFPLOADMACRO((0 << 2) + 1, 0, ADDR_MOD_3, 0);
    TTI_SFPLOADMACRO((1 << 2) + 2, 0, ADDR_MOD_3, 64); // expect: wh=uncertain:LM-BUBBLE bh=uncertain:LM-BUBBLE
    drain();
}

inline void own_register()
{
    program_macros<0>();
    TTI_SFPLOADMACRO((0 << 2) + 1, 0, ADDR_MOD_3, 0);
    TTI_SFPLOADMACRO((1 << 2) + 2, 0, ADDR_MOD_3, 64); // expect: wh=safe bh=safe
    drain();
}
