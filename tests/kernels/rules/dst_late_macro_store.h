// arch: bh
// A store scheduled seven cycles out writes after the FPU has been let back into Dst (ADDR_MOD_7 moves no counter).
template <std::uint32_t DELAY>
inline void schedule_store()
{
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_LOWER, 0);
    TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_UPPER, ((DELAY << 3) + 3) << 8);
    TTI_SFPCONFIG(0, 4, 0);
    TTI_SFPCONFIG(0x0f0, 8, 1); // delays count cycles
    TTI_SFPNOP;
}

template <int SLOTS>
inline void idle()
{
    for (int slot = 0; slot < SLOTS; slot++)
    {
        TTI_SFPNOP;
    }
}

inline void move_too_soon()
{
    schedule_store<7>();
    TTI_SFPLOADMACRO(p_sfpu::LREG1, 0, ADDR_MOD_7, 0); // expect: bh=hazard:BH-DST-MACRO
    idle<2>();
    TTI_MOVB2D(0, 0, ADDR_MOD_7, 0, 0);
    idle<8>();
}

inline void move_late_enough()
{
    schedule_store<7>();
    TTI_SFPLOADMACRO(p_sfpu::LREG1, 0, ADDR_MOD_7, 0); // expect: bh=safe
    idle<11>();
    TTI_MOVB2D(0, 0, ADDR_MOD_7, 0, 0);
    idle<3>();
}

inline void store_inside_the_hold()
{
    schedule_store<2>();
    TTI_SFPLOADMACRO(p_sfpu::LREG1, 0, ADDR_MOD_7, 0); // expect: bh=safe
    idle<2>();
    TTI_MOVB2D(0, 0, ADDR_MOD_7, 0, 0);
    idle<3>();
}
