// arch: wh bh
// A raw transpose rewrites all of LReg0 to LReg7, so it hits a live sfpi value wherever the compiler put it.
inline void held_across()
{
    sfpi::vFloat bias = sfpi::dst_reg[8];
    TTI_SFPTRANSP(0, 0, 0, 0); // expect: wh=hazard:SFPI-CLOBBER bh=hazard:SFPI-CLOBBER
    sfpi::dst_reg[9] = bias;
}

inline void loaded_afterwards()
{
    TTI_SFPTRANSP(0, 0, 0, 0); // expect: wh=safe bh=safe
    sfpi::vFloat bias = sfpi::dst_reg[8];
    sfpi::dst_reg[9] = bias;
}
