// arch: wh
// A name in brackets before a sign is no cast, and two comparisons are no template arguments.
#define NTH(base, index) ((base) + index * 2)
#define BELOW(top, index) ((top) - index * 2)

inline void registers()
{
    constexpr int first = 1, last = 5, step = 1;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_0, NTH(first, step), 0); // expect: wh=hazard
    TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG0, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_0, BELOW(last, step), 0); // expect: wh=hazard
    TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG0, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_0, (std::uint32_t)-step & 3, 0); // expect: wh=hazard
    TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG0, 0);
}

inline void condition(bool flag, int rows)
{
    if (!(flag) && rows == 3) {
        TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard
        TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG0, 0);
    }
}

inline void range(bool flag, int rows, int limit)
{
    if ((rows < 1 && rows >= 0) || flag) {
        TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard
    }
    if (!flag && rows < 4 && limit > (rows + 1)) {
        TTI_SFPMOV(0, p_sfpu::LREG3, p_sfpu::LREG0, 0);
    }
    TTI_SFPNOP;
}
