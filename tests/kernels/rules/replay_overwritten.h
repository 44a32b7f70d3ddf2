// arch: wh bh
// A second operation records over the tail of the first one's slots, and the first is then played without a new init.
inline void flip_init()
{
    lltt::record(0, 3);
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_SFPNOT(0, p_sfpu::LREG0, p_sfpu::LREG0, 0);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_2, 0);
}

inline void clear_body()
{
    TTI_SFPLOADI(p_sfpu::LREG5, 0, 0);
    TTI_SFPSTORE(p_sfpu::LREG5, 0, ADDR_MOD_2, 64);
}

inline void both_overlapping()
{
    flip_init();
    TTI_REPLAY(2, 2, 0, 1); // expect: wh=hazard:REPLAY-CLOBBER bh=hazard:REPLAY-CLOBBER
    clear_body();
    lltt::replay(2, 2);
    lltt::replay(0, 3);
}

inline void both_apart()
{
    flip_init();
    TTI_REPLAY(3, 2, 0, 1); // expect: wh=safe bh=safe
    clear_body();
    lltt::replay(3, 2);
    lltt::replay(0, 3);
}
