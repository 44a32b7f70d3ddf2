// arch: bh
// The body gained an instruction and the length did not, so its store runs once at once and is never replayed.
inline void negate_rows_miscounted()
{
    load_replay_buf(0, 2, [] { // expect: bh=hazard:REPLAY-SHORT
        TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_7, 0);
        TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
        TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_6, 0);
    });
    lltt::replay(0, 2);
}

inline void negate_rows()
{
    load_replay_buf(4, 3, [] { // expect: bh=safe
        TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_7, 0);
        TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 1);
        TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_6, 0);
    });
    lltt::replay(4, 3);
}
