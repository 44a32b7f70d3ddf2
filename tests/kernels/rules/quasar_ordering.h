// arch: qsr
// The rules beside timing that hold on Quasar too.
inline void encodings()
{
    TTI_SFPLOADI(0, 2, 0x10000); // expect: qsr=hazard:ENC-FIELD
    TTI_SFPLOADI(0, 2, 0xffff); // expect: qsr=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, 0, 0, p_stall::STALL_PACK); // expect: qsr=hazard:ENC-WAIT
    TTI_STALLWAIT(p_stall::STALL_CFG, 0, 0, p_stall::PACK0); // expect: qsr=safe
}

inline void seeds(std::uint32_t seed)
{
    volatile std::uint32_t *config = (volatile std::uint32_t *)TENSIX_CFG_BASE;
    config[PRNG_SEED_Seed_Val_ADDR32] = seed; // expect: qsr=uncertain:CFG-PRNG
    for (int slot = 0; slot < 1000; slot++) { TTI_NOP; }
    TTI_SFPMOV(9, 0, 8);
    config[PRNG_SEED_Seed_Val_ADDR32] = seed; // expect: qsr=safe
    for (int slot = 0; slot < 1600; slot++) { TTI_NOP; }
    TTI_SFPMOV(9, 0, 8);
}
