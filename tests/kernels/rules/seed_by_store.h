// arch: bh
// A seed that the RISC-V core stores takes as long to reach the lanes as one that WRCFG writes.
inline void draw_at_once(std::uint32_t seed)
{
    volatile std::uint32_t *config = get_cfg_pointer();
    config[PRNG_SEED_Seed_Val_ADDR32] = seed; // expect: bh=hazard:CFG-PRNG
    TTI_SFPMOV(0, 9, p_sfpu::LREG0, 8);
}

inline void draw_if_the_loop_is_slow_enough(std::uint32_t seed)
{
    volatile std::uint32_t *config = get_cfg_pointer();
    config[PRNG_SEED_Seed_Val_ADDR32] = seed; // expect: bh=uncertain:CFG-PRNG
    for (int i = 0; i < 600; i++)
    {
        TTI_SFPNOP;
    }
    TTI_SFPMOV(0, 9, p_sfpu::LREG0, 8);
}

inline void draw_when_seeded(std::uint32_t seed)
{
    volatile std::uint32_t *config = get_cfg_pointer();
    config[PRNG_SEED_Seed_Val_ADDR32] = seed; // expect: bh=safe
    for (int i = 0; i < 800; i++)
    {
        TTI_SFPNOP;
    }
    TTI_SFPMOV(0, 9, p_sfpu::LREG0, 8);
}
