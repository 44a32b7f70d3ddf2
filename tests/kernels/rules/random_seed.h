// arch: wh bh
// A new seed takes 800 cycles to reach the random number generator.

inline void wait(int slots)
{
    for (int slot = 0; slot < slots; slot++) { TTI_SFPNOP; }
}

inline void seed()
{
    TTI_WRCFG(4, 0, PRNG_SEED_Seed_Val_ADDR32); // expect: wh=uncertain:CFG-PRNG bh=hazard:CFG-PRNG
    wait(4);
    TTI_SFPMOV(0, 9, p_sfpu::LREG0, 8);
    TTI_WRCFG(4, 0, PRNG_SEED_Seed_Val_ADDR32); // expect: wh=uncertain:CFG-PRNG bh=hazard:CFG-PRNG
    wait(600);
    TTI_SFP_STOCH_RND(1, 0, 0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_WRCFG(4, 0, PRNG_SEED_Seed_Val_ADDR32); // expect: wh=uncertain:CFG-PRNG bh=hazard:CFG-PRNG
    TTI_NOP;
    TTI_SFPCAST(p_sfpu::LREG0, p_sfpu::LREG1, 1);
    TTI_WRCFG(4, 0, PRNG_SEED_Seed_Val_ADDR32); // expect: wh=safe bh=safe
    TTI_SFP_STOCH_RND(0, 0, 0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
    wait(799);
    TTI_SFPMOV(0, 9, p_sfpu::LREG0, 8);
}
