// arch: bh
// Wormhole code names the still address mode 3. On Blackhole it is 7, and 3 holds whatever the last FPU operation left.
inline void init_rows()
{
    addr_mod_t {.srca = {.incr = 0}, .srcb = {.incr = 0}, .dest = {.incr = 2}}.set(ADDR_MOD_5);
}

inline void magnitude_as_on_wormhole()
{
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0); // expect: bh=uncertain:ADDRMOD-UNSET
    TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG0, 1);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_5, 0); // expect: bh=safe
}

inline void magnitude()
{
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_7, 0); // expect: bh=safe
    TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG0, 1);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_5, 0); // expect: bh=safe
}
