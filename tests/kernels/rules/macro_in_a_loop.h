// arch: wh bh
// Each pass writes the same template anew, so the states of two passes are equal only by value.
inline void rewritten_in_every_pass(int rows)
{
    for (int row = 0; row < rows; row++)
    {
        TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_LOWER, 0x0001);
        TTI_SFPLOADI(p_sfpu::LREG0, sfpi::SFPLOADI_MOD0_UPPER, 0x7d00);
        TTI_SFPCONFIG(0, 0, 0);
        TTI_SFPCONFIG(0x0004, 4, 1);
        TTI_SFPNOP;
        TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-COLLIDE bh=hazard:LM-COLLIDE
        TTI_SFPMOV(0, p_sfpu::LREG2, p_sfpu::LREG3, 0);
        TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
        TTI_SFPNOP;
    }
}
