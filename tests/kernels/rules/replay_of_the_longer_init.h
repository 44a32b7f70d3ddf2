// arch: wh bh
// One init records a body for each of two routines, so the shorter body is not the one that the longer replay means.
template <bool CLAMPS>
inline void rows_init()
{
    if constexpr (CLAMPS)
    {
        lltt::record(0, 3); // expect: wh=safe bh=safe
        TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG0, 1);
        TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
        TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG2, 0);
        return;
    }
    lltt::record(0, 1); // expect: wh=safe bh=safe
    TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG0, 1);
}

inline void calculate_rows()
{
    lltt::replay(0, 1);
}

inline void calculate_rows_clamped()
{
    lltt::replay(0, 3);
}
