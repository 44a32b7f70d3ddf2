// arch: wh
// A test that holds in one pass of a loop does not hold in a later one.

inline void passes(int rows)
{
    for (int row = 0; row < rows; row++) {
        if (row == 20) {
            TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=safe
        }
    }
    TTI_SFPNOP;
    for (int row = 0; row < rows; row++) {
        if (row >= 20) {
            TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=hazard
        }
    }
    TTI_SFPNOP;
}
